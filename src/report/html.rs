//! One self-contained page with a problem's description, parameters, answers and pictures.

use super::figure::Figure;
use super::svg::escape;
use super::{Shown, Style};

const STYLE: &str = "body{margin:0;background:#f6f7f9;color:#1f2933;font:16px/1.55 system-ui,'Segoe UI',Helvetica,Arial,sans-serif}\
main{max-width:860px;margin:0 auto;padding:32px 20px 48px}h1{margin:0 0 8px;font-size:30px}\
h2{margin:32px 0 10px;font-size:14px;letter-spacing:.06em;text-transform:uppercase;color:#6b7785}\
section{background:#fff;border:1px solid #e1e5ea;border-radius:8px;padding:14px 18px;margin:10px 0;overflow-x:auto}\
h3{margin:0;font:600 16px ui-monospace,Menlo,Consolas,monospace}p{margin:4px 0}section p,td p{color:#566270;font-size:14px}\
pre,code{font:14px/1.45 ui-monospace,Menlo,Consolas,monospace}pre{margin:8px 0 0}\
.value{margin-top:4px;font:20px ui-monospace,Menlo,Consolas,monospace;overflow-wrap:anywhere}.long{font-size:14px}\
svg{display:block;max-width:100%;height:auto;margin:8px 0 0 -12px}summary{color:#566270;font-size:14px;cursor:pointer}\
table{border-collapse:collapse;width:100%}td{padding:6px 14px 6px 0;vertical-align:top;border-top:1px solid #eef1f4;overflow-wrap:anywhere}\
tr:first-child td{border:0}td:first-child{white-space:nowrap;width:1%;font-weight:600}td pre{margin:0}";

/// A value with its name and its documentation.
pub type Entry<'a> = (&'a str, &'a str, &'a Shown);

pub fn page(title: &str, description: &str, parameters: &[Entry], answers: &[Entry], failure: Option<&str>) -> String {
    let [mut page, middle, end] = frame(title, description, !parameters.is_empty(), failure);
    page.extend(parameters.iter().map(row));
    page += &middle;
    page.extend(answers.iter().map(section));
    page + &end
}

/// What comes before the rows of the parameters, between those and the sections of the answers, and at the end.
pub fn frame(title: &str, description: &str, has_parameters: bool, failure: Option<&str>) -> [String; 3] {
    let title = escape(title);
    let mut start = format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>{STYLE}</style>\n</head>\n<body>\n<main>\n<h1>{title}</h1>\n{}",
        prose(description)
    );
    if let Some(failure) = failure {
        start += &format!(
            "<h2>Incomplete: the run ended with an error</h2>\n<section><pre>{}</pre></section>\n",
            escape(failure)
        );
    }
    let [opening, closing] =
        if has_parameters { ["<h2>Parameters</h2>\n<section><table>\n", "</table></section>\n"] } else { [""; 2] };
    [start + opening, format!("{closing}<h2>Answers</h2>\n"), "</main>\n</body>\n</html>\n".to_owned()]
}

/// Of a parameter.
pub fn row(&(name, doc, value): &Entry) -> String {
    let value = block(value).unwrap_or_else(|| format!("<code>{}</code>", escape(&value.inline())));
    format!("<tr><td><code>{}</code></td><td>{value}{}</td></tr>\n", escape(name), prose(doc))
}

/// Of an answer.
pub fn section(&(name, doc, value): &Entry) -> String {
    format!("<section><h3>{}</h3>\n{}{}</section>\n", escape(name), prose(doc), answer(name, value))
}

fn block(value: &Shown) -> Option<String> {
    Style::default().block(value).map(|lines| format!("<pre>{}</pre>", escape(&lines.join("\n"))))
}

fn answer(name: &str, value: &Shown) -> String {
    match (Figure::of(value).and_then(|_| value.svg(name)), block(value)) {
        (Some(picture), Some(text)) => format!("{picture}<details><summary>As text</summary>{text}</details>\n"),
        (_, Some(text)) => text,
        _ => {
            let text = Style::default().line(value);
            format!("<div class=\"value{}\">{}</div>\n", if text.len() > 60 { " long" } else { "" }, escape(&text))
        }
    }
}

/// Paragraphs, in which backticks mark code.
fn prose(doc: &str) -> String {
    let paragraph = |text: &str| {
        let pieces = text.split('`').enumerate().map(|(place, piece)| {
            if place % 2 == 1 { format!("<code>{}</code>", escape(piece)) } else { escape(piece) }
        });
        format!("<p>{}</p>\n", pieces.collect::<String>())
    };
    doc.split("\n\n").filter(|text| !text.trim().is_empty()).map(paragraph).collect()
}
