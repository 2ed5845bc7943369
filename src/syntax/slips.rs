//! Syntax errors in the words of the person who typed them, with the habits of other languages.

use super::Rule;
use super::tokens::{leading_name, trailing_name};
use crate::base::diagnostic::{Fault, abridge, fault};
use crate::base::source::{Source, Span};
use pest::error::{Error, ErrorVariant, InputLocation};

/// A symbol that the language lacks: its length, what is wrong, and what to write.
/// `header` is the text before the bracket that it stands in.
pub fn foreign_symbol(
    rest: &str,
    header: &str,
    starts_line: bool,
    wants_operand: bool,
) -> Option<(usize, String, &'static str)> {
    const SYMBOLS: [(&str, &str); 24] = [
        ("&&", "write `and`"),
        ("||", "write `or`"),
        ("===", "write `==`"),
        ("!==", "write `!=`"),
        ("<>", "write `!=`"),
        ("=>", "write `>=` to compare; functions are defined with `fn`"),
        ("=<", "write `<=`"),
        (":=", "write `=`"),
        ("::", "write `.`, as in `Colour.Red`"),
        ("++", "write `+= 1`"),
        ("/*", "comments start with `#`"),
        ("...", "write `a..b` to leave out `b`, or `a..=b` to include it"),
        ("^", "write `**` for a power, or `xor(a, b)`"),
        ("?", "write `if condition { a } else { b }`"),
        ("~", "write `not` for a bool, or `-x - 1` for the bits of a number"),
        ("'", "strings take double quotes: `\"text\"`"),
        ("\\", "a line continues by itself inside brackets and after an operator"),
        ("@", "write `memo fn` to keep a function's results"),
        ("≤", "write `<=`"),
        ("≥", "write `>=`"),
        ("≠", "write `!=`"),
        ("×", "write `*`"),
        ("−", "write the plain hyphen `-`"),
        ("–", "write the plain hyphen `-`"),
    ];
    let (symbol, help) = match rest.chars().next()? {
        quote @ ('“' | '”' | '„' | '‘' | '’' | '«' | '»' | '`') => {
            (&rest[..quote.len_utf8()], "strings take straight double quotes: `\"text\"`")
        }
        '=' if rest.starts_with("=>") && header.rsplit('\n').next()?.split(' ').any(|word| word == "match") => {
            return Some((
                2,
                "there is no `match`".into(),
                "write `if x == a { ... } else if x == b { ... } else { ... }`",
            ));
        }
        '@' if !starts_line => {
            ("@", "a file is given on the command line, with `--set name=@path`; here, paste its text between `\"\"\"`")
        }
        '\u{1}' => return Some((1, "a control character is not part of the language".into(), "delete it")),
        '!' if !rest.starts_with("!=") => (
            "!",
            if wants_operand || !rest[1..].starts_with([' ', '\n']) { "write `not`" } else { "write `factorial(n)`" },
        ),
        '/' if (starts_line || wants_operand) && rest.starts_with("//") => {
            return Some((2, "`//` divides; it doesn't start a comment".into(), "comments start with `#`"));
        }
        _ => *SYMBOLS.iter().find(|(symbol, _)| rest.starts_with(symbol))?,
    };
    Some((symbol.len(), format!("`{symbol}` is not part of the language"), help))
}

/// What to write in place of a word from another language.
pub fn foreign_word(word: &str) -> Option<&'static str> {
    Some(match word {
        "elif" | "elsif" | "elseif" => "write `else if`",
        "def" | "function" | "func" | "void" => "define a function with `fn name(x: int) { ... }`",
        "lambda" => "there are no anonymous functions; use a comprehension or a `fn`",
        "mut" => "write `var name = ...` for a variable that changes",
        "const" => "write `let name = ...`",
        "import" | "include" => "write `use \"other.problem\"`",
        "True" | "False" => "write `true` and `false` in lower case",
        "None" | "null" | "nil" => "there is no empty value; use an enum, an empty list or a number",
        "inf" | "INF" | "infinity" | "Infinity" => {
            "there is no infinity; use a large number such as `10 ** 18`, or `min(items, default = value)`"
        }
        "range" => "write `0..n` for `range(n)`, `a..b` for `range(a, b)`, and `step_by(a..b, k)` for steps",
        "print" | "println" | "printf" => "write `ask name = value` to print a value",
        "assert" => "write `test condition`, or `require condition else \"message\"`",
        "loop" => "write `while true { ... }`",
        "match" | "switch" => "use `if ... else if ...`",
        "is" => "write `==`",
        "then" | "do" => "put the body in braces: `{ ... }`",
        "pow" => "write `a ** b`, or `powmod(a, b, m)`",
        "append" | "push" => "write `items += [item]`",
        "add" | "insert" => "write `items |= {item}`",
        "remove" | "discard" => "write `items -= {item}`",
        "length" | "size" => "write `len(items)`",
        "sort" => "write `sorted(items)`",
        "reverse" | "rev" => "write `reversed(items)`",
        "contains" => "write `item in items`",
        "strip" => "write `trim(text)`",
        "comb" => "write `binomial(n, k)`",
        _ => return None,
    })
}

pub fn explain(source: &Source, joined: &str, error: &Error<Rule>) -> Fault {
    let (InputLocation::Pos(position) | InputLocation::Span((position, _))) = error.location;
    let position = joined.len() - joined[position..].trim_start_matches(' ').len();
    let expected = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
        ErrorVariant::CustomError { .. } => &[],
    };
    let found = first_token(&joined[position..]);
    let line = joined[..position].rsplit('\n').next().unwrap_or("").trim();
    let described = match found {
        "" => "the end of the text".to_owned(),
        "\n" => "the end of the line".to_owned(),
        token => format!("`{}`", abridge(token, 30)),
    };
    let message = match wanted(expected) {
        Some(wanted) => format!("expected {wanted}, but found {described}"),
        None => format!("{described} doesn't belong here"),
    };
    let start = if found.trim().is_empty() { joined[..position].trim_end().len() } else { position };
    let start = source.offset + start as u32;
    let error = fault(message).at(Span { start, end: start + found.trim().len() as u32 });
    match advice(found, line, expected) {
        Some(help) => error.help(help),
        None if expected.contains(&Rule::EOI) && line.is_empty() => {
            let starters = ["param", "let", "ask", "test", "require", "fn", "memo", "enum", "model", "game", "use"];
            let help =
                "a line starts with `param`, `let`, `ask`, `test`, `require`, `fn`, `enum`, `model`, `game` or `use`";
            error.help(help).suggest(found, starters)
        }
        None if expected.contains(&Rule::field) => {
            let starters = [
                "state", "tally", "step", "move", "goal", "estimate", "prefer", "symmetry", "start", "players", "turn",
                "win", "draw", "unknown", "require",
            ];
            let help = "a model holds `unknown` and `require`, or else `state`, `tally`, `step`, `move` and `goal`";
            error.help(help).suggest(found, starters)
        }
        None => error,
    }
}

fn first_token(text: &str) -> &str {
    match leading_name(text) {
        "" => &text[..text.ceil_char_boundary(1)],
        name => name,
    }
}

fn wanted(expected: &[Rule]) -> Option<&'static str> {
    const PHRASES: [(Rule, &str); 14] = [
        (Rule::block, "`{`"),
        (Rule::within, "`in`"),
        (Rule::when, "`when`"),
        (Rule::equals, "`=`"),
        (Rule::annotation, "`:` and a type"),
        (Rule::bound, "`>=` or `<=`"),
        (Rule::direction, "`less` or `more`"),
        (Rule::formals, "`(`"),
        (Rule::expression, "a value"),
        (Rule::prefix, "a value"),
        (Rule::argument, "a value"),
        (Rule::pattern, "a name"),
        (Rule::source, "a name"),
        (Rule::name, "a name"),
    ];
    PHRASES.iter().find(|(rule, _)| expected.contains(rule)).map(|(_, phrase)| *phrase)
}

const BRACKET_IT: &str = "put a comprehension in square brackets, unless it is a call's only argument without a name";

fn advice(found: &str, line: &str, expected: &[Rule]) -> Option<&'static str> {
    let previous = trailing_name(line);
    let opening = first_token(line.trim_start_matches(['}', ' ']));
    let after_value = expected.contains(&Rule::infix);
    if let Some(help) = [found, previous, opening].into_iter().find_map(foreign_word) {
        return Some(help);
    }
    let call = line.rsplit_once(" for ").filter(|(before, after)| {
        before.rfind('(') > before.rfind(['[', '{']) && after.matches('(').count() >= after.matches(')').count()
    });
    Some(match found {
        _ if call.is_some_and(|(_, after)| after.contains(" in ") && after.ends_with(',')) => BRACKET_IT,
        ":" if expected.contains(&Rule::block) || matches!(opening, "model" | "game" | "step" | "enum") => {
            "put the body in braces, `{ ... }`, with no colon"
        }
        ":" if line.contains('[') => "write a slice as `items[a..b]`",
        "=" if after_value => "write `==` to compare",
        "if" if after_value => "write `if condition { a } else { b }`",
        "for" if after_value => BRACKET_IT,
        "," if after_value && line.contains('[') && !line.contains(']') => "index one level at a time: `table[i][j]`",
        "," if after_value => "put a tuple in round brackets: `(a, b)`",
        "\"" if previous == "f" => "drop the `f`: every string fills in its `{holes}`",
        "(" if previous == "for" => "write `for i in 0..n { ... }`",
        _ if opening == "param" && expected.contains(&Rule::equals) => "a parameter needs a default: `param n = 10`",
        _ if line.is_empty() && found == "var" => "outside a function, name a value with `let`",
        _ if after_value && matches!(previous, "int" | "bool" | "float") => {
            "write `let name = ...`, or `var name = ...` if it changes"
        }
        _ if expected.contains(&Rule::annotation) && opening != "let" && opening != "var" && opening != "ask" => {
            "write it as `name: int`, or with bounds as `name: 0..=9`"
        }
        _ if found.starts_with(|c: char| c.is_ascii_digit()) && found.contains(char::is_alphabetic) => {
            "write a product with `*`, as in `2 * n`"
        }
        _ => return None,
    })
}
