//! The bundled problems that take files read them as people save them, and refuse what they would misread.

use crate::Folder;

#[track_caller]
fn refuses(problem: &str, cases: &[(&str, &str)]) {
    refuses_as(problem, "instance", cases);
}

#[track_caller]
fn refuses_as(problem: &str, parameter: &str, cases: &[(&str, &str)]) {
    let folder = Folder::with_example(problem);
    for (text, cause) in cases {
        folder.save("data.txt", text);
        folder.run(&["--set", &format!("{parameter}=@data.txt")]).fails(2, &[cause]);
    }
}

#[test]
fn an_instance_that_is_cut_short_says_so() {
    for name in [
        "tsplib",
        "tsp_windows",
        "knapsack",
        "nonogram",
        "solitaire_battleships",
        "assembly_line",
        "bin_packing",
        "open_stacks",
    ] {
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
            ("2\n7 10 5\n2 40 4\n10", "line 2: an item's line needs"),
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
            (tallies, "the tallies have 2 ship cells, but `fleet` has 20"),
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
    let numbered = "1 2\n1 3\n2 3\n1 4\n2 4\n3 4\n";
    for text in [
        plain.to_owned(),
        format!("\u{feff}# K4\r\n\r\n{}", plain.replace('\n', "  \r\n")),
        plain.replace(' ', "\t"),
        plain.replace(' ', ",").replace('a', "\"São Paulo\""),
        plain.replace(' ', " ; "),
        plain.replace(' ', " -- "),
        format!("Source,Target\n{}", plain.replace(' ', ",").replace('d', "Gate #1")),
        format!("\"from\";\"to\";\"km\"\n{}", plain.replace(' ', ";").replace('\n', ";2,5\n")),
        format!("from,,to\n{}", plain.replace(' ', ",,")),
        plain.replace('\n', " {'weight': 0.8444218515250481, 'note': 'a, #b'}\n"),
        format!("# Undirected graph\n# Nodes: 4 Edges: 6\n{}", numbered.replace(' ', "\t")),
        format!("% sym unweighted\n% 6 4 4\n{numbered}"),
        format!("c K4\np edge 4 6\n{}", numbered.lines().map(|edge| format!("e {edge}\n")).collect::<String>()),
        format!("4 6\n{}", numbered.replace('\n', " 7\n")),
    ] {
        folder.save("edges.txt", text);
        folder.run(&["paths", "spanning_trees", "--set", "edges=@edges.txt"]).prints("paths = 5\nspanning_trees = 16");
    }
    for text in ["a b\nc\n", "a,b,1\nb,c,\n", "a,b,1\n,c,2\n"] {
        folder.save("edges.txt", text);
        folder.run(&["--set", "edges=@edges.txt"]).fails(2, &["line 2"]);
    }
}

/// Each file is a triangle, with 3 spanning trees, when it is read as its setting says.
#[test]
fn a_graph_in_doubt_is_refused_with_the_setting_that_settles_it() {
    let folder = Folder::with_example("graphs");
    for (text, line, setting) in [
        ("a b\nb a\nb c\nc b\na c\nc a", 2, "repeated_edges=merge"),
        ("3 3\n1 2\n2 3\n3 1", 1, "first_row=sizes"),
        ("Here,There\nAyr,Bath\nBath,Cork\nCork,Ayr", 1, "first_row=header"),
        ("0,1\n1,2\n2,3\n3,1", 1, "first_row=header"),
        ("0,1\n0,2\n2,3\n3,0", 1, "first_row=header"),
        ("0\t1\n1\t2\n2\t0", 1, "first_row=edge"),
        ("0,1\n0,1\n1,2\n2,0", 1, "first_row=header"),
        ("0,1,2\n0,2,7\n2,3,7\n3,0,7", 1, "first_row=header"),
        ("0,1,2\n1,2,7\n2,0,7", 1, "first_row=edge"),
        ("Ayr,Bath\nBath,Cork\nCork,ayr", 3, "similar_names=merge"),
        ("K\u{f6}ln,Bath\nBath,Cork\nCork,Ko\u{308}ln", 3, "similar_names=merge"),
        ("1 2\n2 3\n3 01", 3, "similar_names=merge"),
        ("a,b #road\nb,c\nc,a", 1, "hash_signs=comments"),
        ("#a b\n#a c\nb c", 1, "hash_signs=names"),
        ("a b\nb b\nb c\nc a", 2, "self_loops=drop"),
        ("p sp 3 3\na 1 2 5\na 2 3 5\na 3 1 5", 2, "edge_directions=drop"),
        ("e 1 2\ne 2 3\ne 3 1", 1, "edge_format=dimacs"),
        ("a b 1 1999\nb c 1 2004\nc a 1 2010", 1, "edge_columns=1,2,3"),
    ] {
        folder.save("edges.txt", text);
        let options = ["spanning_trees", "--set", "edges=@edges.txt", "--set", setting];
        folder.run(&options[..3]).fails(2, &[&format!("line {line}"), &format!("--set {setting}")]);
        folder.run(&options).prints("spanning_trees = 3");
    }
}

#[test]
fn a_graph_agrees_with_its_own_counts() {
    refuses_as(
        "graphs",
        "edges",
        &[
            ("p edge 3 3\ne 1 2\ne 2 3", "line 1 gives 3 edges, but the file has 2; it may be cut short"),
            ("p edge 3 2\ne 1 2\ne 2 4", "line 3: line 1 has the vertices from 1 to 3"),
            ("p edge 3 2\ne 1 2\ne 2", "line 3: an edge needs"),
            ("p edge 3 2\ne 1 2\ne 2 3\nt 1 9", "line 4: the graph has no vertex 9"),
            ("p edge 3 2\ne 1 2\ne 2 3\nl 2", "line 4: with no `t` line"),
            ("% sym unweighted\n% 3 3 3\n1 2\n2 3", "line 2 gives 3 edges"),
            ("# Nodes: 2 Edges: 2\n1 2\n2 3", "line 1 gives 2 vertices"),
            ("a b nan\nb c 1", "line 1: nan is not a number"),
            ("a;b;1,500\nb;c;2", "line 1: 1,500 may have a decimal comma or a thousands separator"),
            ("1 -> 2\n3 -> 4", "line 1: `->` doesn't look like a name"),
            ("0 1 {}\n1 2 {'weight': 2", "line 2: the edge's data has no `}`"),
            ("graph {\n1 -- 2\n}", "line 1: GraphML, GML and DOT are not read"),
        ],
    );
}

#[test]
fn a_picture_has_only_known_cells_in_even_rows() {
    refuses_as(
        "maze",
        "maze",
        &[
            ("+-+-+\n|S E|\n+-+-+", "line 1 of `maze` has `+`"),
            ("\nS.X\n..E", "line 2 of `maze` has `X`"),
            ("####\n#SE#\n##", "line 3 of `maze` has fewer than 4 cells"),
            ("# # # #\n# S   E\n# # # #", "a space after every cell"),
            ("S#E", "no route"),
        ],
    );
    refuses_as(
        "sudoku",
        "clues",
        &[
            ("12.4\n.4..\n2.a.\n...1", "line 3 of `clues` has `a`"),
            ("12.4\n.4.\n2.4..\n...1", "line 2 of `clues` has 3 cells"),
            ("12.4\n.5..\n2.4.\n...1", "line 2 of `clues` has a digit above 4"),
            ("12.4.4..2.4....", "15 cells"),
        ],
    );
    refuses_as("peg_solitaire", "board", &[("oo.\noxo", "line 2 of `board` has `x`"), ("o o . o o", "no spaces")]);
}

#[test]
fn a_board_that_cannot_be_solved_is_bad_input() {
    let swapped = "1 2 3 4 5 6 7 8 9 10 11 12 13 15 14 0";
    refuses_as("fifteen_puzzle", "tiles", &[(swapped, "can't be put in order with the gap last")]);
    refuses_as("eight_puzzle", "tiles", &[("1 2 3 4 5 6 7 8 9", "with 0 for the gap")]);
    refuses("tsp_windows", &[("2\n0 9\n9 0\n0 100\n0 5", "no tour reaches")]);
}

#[test]
fn the_optimising_problems_give_the_line_of_a_mistake() {
    refuses(
        "bin_packing",
        &[
            ("3\n20\n7\n7", "line 1 gives 3 items, but the file has 2"),
            ("2\n20\n7\n21", "line 4: an item's size"),
            ("2\n20\n7\nx", "line 4: x is not a number"),
            ("2 20\n1 7\n2 7", "line 2: the first column may be sizes"),
            ("2\nu0\n20 1 1\n7\nu1\n20 1 1\n7", "--set problem_name=u0"),
        ],
    );
    refuses(
        "open_stacks",
        &[
            ("c = 3;\norders = [| 1, 0 |\n0, 1 |];", "line 1 gives 3 customers"),
            ("orders = [| 1, 0 |\n0, 2 |];", "line 2: 2 is neither 0 nor 1"),
            ("2 3\n1 0 1\n0 1", "line 3: this customer's row has 2 of 3"),
        ],
    );
    let line = "<number of tasks>\n2\n<cycle time>\n5\n<task times>\n1 3\n2 4\n<precedence relations>\n1,2\n<end>";
    refuses(
        "assembly_line",
        &[
            (&line.replace("2 4", "2 6"), "line 7: task 2 takes longer"),
            (&line.replace("2 4", "2 4.5"), "line 7: 4.5 is not a whole number"),
            (&line.replace("1,2", "1,3"), "line 9: the tasks are 1 to 2"),
            (&line.replace("1,2", "1,2\n2,1"), "go round in a circle"),
            (&line.replace("<end>", "<setup times forward>\n1,2:3\n<end>"), "line 10: `<setup times forward>` is not"),
            ("2\n3\n4\n1,2\n-1,-1", "`cycle_time`"),
        ],
    );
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
