//! The rules that a game adds to a model: whose turn it is, and who has won.

use super::context::Place;
use super::{Checker, apply, node, number, only_if, set_field};
use crate::base::diagnostic::fault;
use crate::base::source::Span;
use crate::contract::{Player, Verdict};
use crate::ir::{self, Body, Bounds, EnumId, Expr, Kind, ModelId, Type};
use crate::syntax::tree::{self, Clause};
use crate::value::Op;

impl<'a> Checker<'a> {
    /// Builds the game's rules. If the players alternate, gives the statement that passes the turn.
    pub(super) fn game(&mut self, id: ModelId, tree: &'a tree::Model, players: EnumId) -> Option<Expr> {
        let player = Type::Enum(players);
        let span = tree.name.span;
        let mover = node(Kind::Mover, player.clone(), span);
        let mut turns =
            tree.clauses.iter().filter_map(|clause| if let Clause::Turn(turn) = clause { Some(turn) } else { None });
        let (turn, flip) = match turns.next() {
            Some(turn) => (self.model_body(id, Place::Turn, |checker| checker.expect(turn, &player)), None),
            None => {
                let field = self.add_mover_field(id, &player, span);
                let opponent = apply(Op::Not, [mover.clone()], player.clone(), span);
                let turn = Body { expr: node(Kind::Field(field), player.clone(), span), ..Body::default() };
                (turn, Some(set_field(field, opponent, span)))
            }
        };
        self.errors.extend(turns.map(|extra| fault("a game has one `turn`").at(extra.span)));
        let mut has_endings = false;
        let judge = self.model_body(id, Place::Probe, |checker| {
            let mut lines = Vec::new();
            for clause in &tree.clauses {
                let Clause::Ending { winner, condition } = clause else { continue };
                let verdict = match winner {
                    Some(winner) => verdict_for(checker.expect(winner, &player), Verdict::Won),
                    None => number(Verdict::Drawn.code(), Type::Int, span),
                };
                lines.push(only_if(
                    checker.expect(condition, &Type::Bool),
                    node(Kind::Return(Box::new(verdict)), Type::Never, span),
                ));
                has_endings = true;
            }
            lines.push(verdict_for(mover, Verdict::ToMove));
            node(Kind::Block(lines), Type::Int, span)
        });
        self.program.models[id].game = Some(ir::Game { players, turn, judge, has_endings });
        flip
    }

    fn add_mover_field(&mut self, id: ModelId, player: &Type, span: Span) -> usize {
        let bounds = Bounds { domain: self.whole_type(player, span), slots: 0, span };
        let fields = &mut self.program.models[id].fields;
        fields.push(ir::Field { name: "mover".into(), span, ty: player.clone(), tally: false, bounds, start: None });
        fields.len() - 1
    }
}

/// The code of the verdict that names this player.
fn verdict_for(player: Expr, verdict: fn(Player) -> Verdict) -> Expr {
    let span = player.span;
    let is_first = apply(Op::Equal, [player, number(Player::First.place() as i64, Type::Int, span)], Type::Bool, span);
    let [first, second] = [Player::First, Player::Second].map(|player| number(verdict(player).code(), Type::Int, span));
    node(Kind::If(Box::new([is_first, first, second])), Type::Int, span)
}
