//! A stackifier: lays a routine's blocks out as nested `block`s and `loop`s, since WebAssembly has no other jumps.
//!
//! The blocks are in reverse postorder, so a jump goes back only to the head of a loop. Each loop is made one stretch of code. Within
//! a loop, or the whole routine, a `block` is opened at the start for each later member, and ends just before it.
//!
//! A choice in one arm of a branch makes a loop with two ways in. Such a routine is one loop, and each jump back goes by way of a table.

use crate::base::ids::Each;
use crate::kernel::form::{BlockId, Routine, entry};
use std::collections::BTreeSet;

pub enum Piece {
    /// A jump to this label goes to the end of it, where the block's code begins.
    Before(BlockId),
    /// A jump to this label goes to the start of it.
    Loop(BlockId),
    /// The label to which every jump back goes, with its target's place in the dispatch.
    Restart,
    /// Goes on to one of these, and at first to the first.
    Dispatch(Vec<BlockId>),
    /// Of the innermost label.
    End,
    Code(BlockId),
}

#[derive(Default)]
struct Node {
    is_head: bool,
    /// The head of the innermost loop around it, not counting its own.
    parent: Option<BlockId>,
}

pub fn nested(routine: &mut Routine) -> Vec<Piece> {
    let Some(nodes) = loops(routine) else { return with_dispatch(routine) };
    let mut members: Each<BlockId, Vec<BlockId>> = nodes.defaults();
    let mut outermost = Vec::new();
    for (id, node) in nodes.entries() {
        node.parent.map_or(&mut outermost, |head| &mut members[head]).push(id);
    }
    let mut pieces = Vec::new();
    lay_out(entry(), &outermost[1..], (&nodes, &members), &mut pieces);
    pieces
}

fn with_dispatch(routine: &mut Routine) -> Vec<Piece> {
    let mut heads = BTreeSet::from([entry()]);
    for id in routine.blocks.ids() {
        heads.extend(routine.blocks[id].exit.targets().map(|target| *target).filter(|&target| target <= id));
    }
    let mut pieces = vec![Piece::Restart];
    pieces.extend(routine.blocks.ids().rev().map(Piece::Before));
    pieces.push(Piece::Dispatch(heads.into_iter().collect()));
    pieces.extend(routine.blocks.ids().flat_map(|id| [Piece::End, Piece::Code(id)]));
    pieces.push(Piece::End);
    pieces
}

/// Finds the natural loops, the innermost first, by walking back from the jumps to each head. Gives `None` if the routine is irreducible.
fn loops(routine: &mut Routine) -> Option<Each<BlockId, Node>> {
    let mut nodes: Each<BlockId, Node> = routine.blocks.defaults();
    let mut sources: Each<BlockId, Vec<BlockId>> = routine.blocks.defaults();
    for id in nodes.ids() {
        routine.blocks[id].exit.targets().for_each(|target| sources[*target].push(id));
    }
    for head in sources.ids().rev() {
        let mut waiting: Vec<BlockId> = sources[head].iter().copied().filter(|&source| source >= head).collect();
        nodes[head].is_head = !waiting.is_empty();
        while let Some(mut block) = waiting.pop() {
            while let Some(parent) = nodes[block].parent {
                block = parent;
            }
            if block < head {
                return None;
            } else if block > head {
                nodes[block].parent = Some(head);
                waiting.extend(&sources[block]);
            }
        }
    }
    (!nodes[entry()].is_head).then_some(nodes)
}

fn lay_out(
    first: BlockId,
    rest: &[BlockId],
    forest @ (nodes, members): (&Each<BlockId, Node>, &Each<BlockId, Vec<BlockId>>),
    pieces: &mut Vec<Piece>,
) {
    pieces.extend(rest.iter().rev().map(|&member| Piece::Before(member)));
    pieces.push(Piece::Code(first));
    for &member in rest {
        pieces.push(Piece::End);
        if nodes[member].is_head {
            pieces.push(Piece::Loop(member));
            lay_out(member, &members[member], forest, pieces);
            pieces.push(Piece::End);
        } else {
            pieces.push(Piece::Code(member));
        }
    }
}
