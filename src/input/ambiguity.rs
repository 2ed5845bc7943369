//! Finds two neighbouring numbers that may be one, written with a decimal comma or in thousands.
//!
//! A comma between two digits is an ordinary separator, as in `1,1,2,2`, unless one of the four
//! rules here speaks against that.

use super::sequence::{Gap, Node};
use crate::ir::Type;

/// The first such pair among items that are each to be a `number`.
pub fn split_number<'n, 't>(nodes: &'n [Node<'t>], number: &Type) -> Option<&'n [Node<'t>; 2]> {
    let joined_by = |gap: Gap| {
        nodes.array_windows().filter(move |pair: &&[Node; 2]| pair[1].gap() == gap && pair.iter().all(starts_as_number))
    };
    if let Some(pair) = joined_by(Gap::TightComma).next()
        && (has_other_separators(nodes) || (*number != Type::Int && reads_as_decimals(nodes)))
    {
        return Some(pair);
    }
    let in_thousands =
        [Gap::TightComma, Gap::UnbrokenSpace, Gap::Space].into_iter().find(|&gap| reads_as_thousands(nodes, gap));
    in_thousands
        .and_then(|gap| joined_by(gap).next())
        .or_else(|| joined_by(Gap::TightComma).find(|pair| is_padded(&pair[1]) && !is_padded(&nodes[0])))
}

fn has(nodes: &[Node], gap: Gap) -> bool {
    nodes.iter().any(|node| node.gap() == gap)
}

fn starts_as_number(node: &Node) -> bool {
    node.word().trim_start_matches('-').starts_with(|character: char| character.is_ascii_digit())
}

/// Rule 1: something else separates the items of a line, as in `1,5; 2,5`.
fn has_other_separators(nodes: &[Node]) -> bool {
    [Gap::Space, Gap::UnbrokenSpace, Gap::Blanks, Gap::Semicolon].into_iter().any(|gap| has(nodes, gap))
}

/// Rule 2: no number has a point, and other commas are followed by a space, as in `1,5, 2,5`, or
/// there are several lines with no more than a comma each.
fn reads_as_decimals(nodes: &[Node]) -> bool {
    let count = |gap: Gap| nodes.iter().filter(|node| node.gap() == gap).count();
    let breaks = count(Gap::Line);
    let is_column = breaks > 0 && count(Gap::TightComma) <= breaks + 1;
    !nodes.iter().any(|node| node.word().contains('.')) && (has(nodes, Gap::Comma) || is_column)
}

/// Rule 3: the items have a separator besides `joint`, and all that it joins looks like `12,345,678`.
/// A full table of three-digit numbers, three or more across, is taken for what it is.
fn reads_as_thousands(nodes: &[Node], joint: Gap) -> bool {
    let chains = || nodes.chunk_by(|_, next| next.gap() == joint);
    let separates = |gap: Gap| match (joint, gap) {
        // Spaces with line breaks, or with more spaces, are how most lists are written.
        (Gap::Space, Gap::Line | Gap::Blanks) | (_, Gap::None) => false,
        _ => gap != joint,
    };
    let width = chains().map(<[Node]>::len).fold(0, usize::max);
    let is_table = width >= 3 && chains().all(|chain| chain.len() == width && whole_digits(&chain[0]) == Some(3));
    let is_grouped = |chain: &[Node]| match chain {
        [first, groups @ ..] if !groups.is_empty() => {
            matches!(whole_digits(first), Some(1..=3))
                && !first.word().starts_with('0')
                && groups.iter().all(|group| whole_digits(group) == Some(3) && !group.word().starts_with('-'))
                && chain[..groups.len()].iter().all(|group| !group.word().contains('.'))
        }
        _ => true,
    };
    width > 1 && nodes.iter().any(|node| separates(node.gap())) && !is_table && chains().all(is_grouped)
}

/// How many digits come before the point, if there is nothing else there but a sign.
fn whole_digits(node: &Node) -> Option<usize> {
    let whole = node.word().trim_start_matches('-').split('.').next()?;
    whole.bytes().all(|byte| byte.is_ascii_digit()).then_some(whole.len())
}

/// Rule 4: three digits with a leading zero follow, as in `1,000`, in a list that is not all like that.
fn is_padded(node: &Node) -> bool {
    node.word().len() == 3 && node.word().starts_with('0') && !node.word().contains('.')
}
