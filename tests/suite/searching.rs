//! Searches that are stopped, traces, and the bundled `graphs` on files as people save them.

use crate::Folder;

/// Every subset has a sum of its own, and no bound is given, so no search can finish.
const ENDLESS: &str = "model M {
  state taken: {0..60}
  for k in 0..60 { step { choose take in [false, true]; if take { taken += {k}; score k % 7 - 3 } } }
  goal len(taken) % 2 == 0
}
ask best = maximize(M).value";

#[test]
fn a_stopped_search_reports_its_best_run_and_gives_no_answer() {
    let ended = Folder::with(ENDLESS).run(&["--memory", "300M"]);
    ended.fails(3, &["the best value so far is", "not proved", "the best run so far"]);
    assert_eq!(ended.output, "");
}

#[test]
fn a_trace_goes_to_standard_error_a_few_dozen_times() {
    let ended = Folder::with("\nask total = sum(trace(k * k) for k in 1..=1000)").run(&[]);
    ended.prints("total = 333833500");
    assert_eq!(ended.errors.lines().next(), Some("trace: line 2: k * k = 1"));
    assert!((24..100).contains(&ended.errors.lines().count()), "{}", ended.errors);
}

#[test]
fn explain_describes_a_model_with_arguments() {
    let folder = Folder::with("model Walk(end: int) {\n state at: 0..end\n move go { at += 1 }\n}");
    let ended = folder.trellis(&["explain", "p.problem", "--model", "Walk(1000)"]);
    assert!(ended.output.contains("10 bits"), "{}{}", ended.output, ended.errors);
    folder.trellis(&["explain", "p.problem", "--model", "3"]).fails(2, &["model"]);
}

/// K4 has 16 spanning trees, by Cayley's formula, and 5 paths between two vertices.
#[test]
fn edges_are_read_as_people_save_them() {
    let folder = Folder::with_example("graphs");
    let plain = "a b\na c\nb c\na d\nb d\nc d\n";
    for text in [
        plain.to_owned(),
        format!("\u{feff}# K4\r\n\r\n{}", plain.replace('\n', "  \r\n")),
        plain.replace(' ', "\t"),
        plain.replace(' ', ",").replace('a', "\"São Paulo\""),
        plain.replace(' ', " ; "),
    ] {
        folder.save("edges.txt", text);
        folder.run(&["paths", "spanning_trees", "--set", "edges=@edges.txt"]).prints("paths = 5\nspanning_trees = 16");
    }
    for text in ["a b\nc\n", "a,b,1\nb,c,\n", "a,b,1\n,c,2\n"] {
        folder.save("edges.txt", text);
        folder.run(&["--set", "edges=@edges.txt"]).fails(2, &["line 2"]);
    }
}

/// On a grid of 3 by 3 points, 6 of the 12 paths between opposite corners have 4 edges, and 4 have 6.
#[test]
fn a_file_can_add_a_rule_to_the_graph_models() {
    let own = "use \"graphs.problem\"
    model Short {
      state mates: [0..=path_width; path_width] = [1, 0] + list(2..path_width)
      state is_closed: bool
      tally length: 0..=6
      for link in path_links {
        step {
          choose taken in [false, true]
          if taken {
            require may_join(mates, link.a, link.b)
            is_closed = mates[link.a] == link.b
            mates = joined(mates, link.a, link.b)
            length += 1
          }
          require may_leave(mates, link.leaving)
          mates = left(mates, link.leaving, is_closed)
        }
      }
      goal is_closed and length <= 6
    }
    ask short = count(Short)";
    Folder::with(own).run(&[]).prints("short = 10");
}
