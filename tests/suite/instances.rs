//! The bundled problems that take files read them as people save them, and refuse what they would misread.

use crate::Folder;

#[track_caller]
fn refuses(problem: &str, cases: &[(&str, &str)]) {
    let folder = Folder::with_example(problem);
    for (text, cause) in cases {
        folder.save("instance.txt", text);
        folder.run(&["--set", "instance=@instance.txt"]).fails(2, &[cause]);
    }
}

#[test]
fn an_instance_that_is_cut_short_says_so() {
    for name in ["tsplib", "tsp_windows", "knapsack", "nonogram", "solitaire_battleships"] {
        let folder = Folder::with_example(name);
        let answer: serde_json::Value = serde_json::from_str(&folder.run(&["instance", "--json"]).output).unwrap();
        let whole = answer["instance"].as_str().unwrap();
        folder.save("cut.txt", &whole[..whole.len() - 8]);
        folder.run(&["--set", "instance=@cut.txt"]).fails(2, &["cut short"]);
    }
}

#[test]
fn tsplib_names_what_it_does_not_support() {
    let square = "DIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 4\n3 3 0\n4 0 4\n";
    let matrix =
        "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2\n3\n";
    refuses(
        "tsplib",
        &[
            (&format!("{square}FIXED_EDGES_SECTION\n1 2\n-1"), "line 8: FIXED_EDGES_SECTION is not supported"),
            (&format!("{square}EDGE_DATA_SECTION :\n1 2\n-1"), "line 8: EDGE_DATA_SECTION is not supported"),
            (&format!("\nNAME: x\nTYPE : CVRP\n{square}DEMAND_SECTION"), "line 3: files of the type CVRP"),
            (&format!("DIMENSION: 3\n{square}"), "line 2: DIMENSION is given twice"),
            (&square.replace("EUC_2D", "MAN_3D"), "line 2: the EDGE_WEIGHT_TYPE MAN_3D is not supported"),
            (&square.replace("3 3 0", "2 3 0"), "line 6: city 2 is listed twice"),
            (&square.replace("3 3 0", "3 3,5 0"), "line 6: 3,5 is not a number"),
            (&format!("{square}5 1 1"), "line 8: NODE_COORD_SECTION has 15 numbers"),
            (&matrix.replace("UPPER_ROW", "UPPER"), "line 3: the EDGE_WEIGHT_FORMAT UPPER is not supported"),
            (&matrix.replace("1 2", "1 2.5"), "line 5: 2.5 is not a whole number"),
        ],
    );
}

#[test]
fn time_windows_give_the_line_of_a_mistake() {
    refuses(
        "tsp_windows",
        &[
            ("2\n0 1\n1 x\n0 9\n0 9", "line 3: x is not a number"),
            ("2\n0 1,5\n1 0\n0 9\n0 9", "write decimals with a point"),
            ("2\n0 -1\n1 0\n0 9\n0 9", "line 2: a travel time can't be negative"),
            ("# two\n2\n0 1\n1 0\n0 9\n9 0", "line 6: a window closes before it opens"),
        ],
    );
}

#[test]
fn knapsack_reads_by_lines() {
    refuses(
        "knapsack",
        &[
            ("3 10\n10 40 30\n5 4 6", "line 2: an item's line needs a profit and a weight"),
            ("2\n1 10 5\n2 40 4\n10", "line 2: an item's line needs"),
            ("2\n10 5\n40 4\n30 6", "line 4: this line should have the capacity alone"),
            ("2 10\n10 5\n40 4\n30 6", "line 4: the file has more numbers"),
            ("2 10\n10 5\n40.5 4", "line 3: 40.5 is not a whole number"),
            ("2 10\n10,1 5\n1,1 0", "line 2: an item's line needs"),
        ],
    );
}

#[test]
fn no_hint_of_a_solitaire_board_is_dropped() {
    let tallies = "Row tallies: 1 0 1\nColumn tallies: 1 0 1\n";
    refuses(
        "solitaire_battleships",
        &[
            (&format!("{tallies}Hnit: 0 0 Water"), "line 3: a hint starts with `Hint:`"),
            (&format!("{tallies}Hint: 0 3 Water"), "line 3: a hint needs a row and a column"),
            (&format!("{tallies}Hint: 0 0 Water\nHint: 0 0 Circle"), "line 4: this cell has another hint"),
            (&format!("{tallies}Hint: 0 0 Water Hint: 0 2 Water"), "line 3: each hint needs a line of its own"),
            (&tallies.repeat(2), "line 3: `row tallies:` is given twice"),
        ],
    );
}

#[test]
fn a_nonogram_has_just_its_clues() {
    refuses(
        "nonogram",
        &[
            ("width 1\nheight 1\nrows\n1a\ncolumns\n1a", "line 4: a clue is a list of run lengths; colours"),
            ("width 1\nheight 1\nrows\n1\n1\ncolumns\n1", "line 5: `rows` has more than 1 lines"),
            ("width 1\nheight 2\nrows\n1\ncolumns\n1", "line 5: the file is cut short"),
        ],
    );
}

#[test]
fn a_blank_cell_of_a_battleship_grid_is_named() {
    for problem in ["battleship", "battleship_ships"] {
        let folder = Folder::with_example(problem);
        folder.save("grid.csv", "x,.\n,o\n");
        let options = ["total", "-s", "rows=2", "-s", "cols=2", "-s", "fleet=1", "-s", "known=@grid.csv"];
        folder.run(&options).fails(2, &["line 2 of `known` has an empty cell"]);
    }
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
