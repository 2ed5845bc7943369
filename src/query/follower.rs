//! Another process's part in a question: it calls what the leader has called, which then works in layers.

use super::ask::ask;
use super::counting::sampling;
use super::counting::weighted::WeightQuery;
use super::games::analysis::Decision;
use super::large::{Order, in_depot};
use super::optimum::search::{Merit, OptimumQuery};
use super::{Context, Subject, distances};
use crate::base::diagnostic::Outcome;
use crate::crew::Crew;
use crate::disk::Folder;
use crate::engine::{CheckpointId, Sought, Wanted};
use crate::ir::{Id, ModelId, Question};
use crate::value::Value;
use std::sync::Arc;

/// Whatever happens, it ends by agreeing with the others on how the question has ended.
pub fn obey(context: Context, order: Order, crew: &Crew) -> Outcome<()> {
    let parcel = Value::from_bytes(&order.parcel);
    let parcel = parcel.parts();
    let [arguments, operands] = [0, 1].map(|place| parcel[place].as_list());
    let prepare = || {
        let subject = Subject::of(&context.evaluator.instantiate(ModelId::at(order.model), arguments.to_vec())?)?;
        let subject = order.sweep.iter().try_fold(subject, |subject, bytes| subject.told(context, bytes))?;
        Ok((subject, order.invitation.map(Folder::join).transpose()?.map(Arc::new)))
    };
    let (subject, folder) = match prepare() {
        Ok(prepared) => prepared,
        Err(error) => return crew.conclude(Err(error)),
    };
    let _lingering = context.runtime.watch.linger();
    // Only the leader reads and writes the checkpoint.
    in_depot(context, &subject, crew, folder.as_ref(), CheckpointId::default(), &mut |context| {
        perform(context, &subject, &order.job, operands)
    })
}

fn perform(context: Context, subject: &Subject, job: &str, operands: &[Value]) -> Outcome<()> {
    let count_query = |question: Question| {
        let given = std::iter::once(&subject.value).chain(&operands[1..]);
        ask(context, &question, &given.cloned().collect::<Vec<_>>()).map(drop)
    };
    let best = |merit: Merit| {
        let wanted = if operands[0] > Value::Int(Wanted::Cost as i64) { Wanted::Ties } else { Wanted::Cost };
        let query = OptimumQuery::new(context, subject, merit)?;
        (if operands.len() > 1 { query.without_preferences() } else { query }).follow(wanted)
    };
    match job {
        "count" => count_query(Question::Count),
        "terms" => count_query(Question::Terms),
        "scores" => count_query(Question::Scores { exact: true }),
        "endings" => count_query(Question::Endings { exact: true }),
        "total_score" => count_query(Question::TotalScore { exact: true }),
        "marginals" => count_query(Question::Marginals { exact: true }),
        "minimize" => best(Merit::LeastScore),
        "maximize" => best(Merit::MostScore),
        "shortest" => best(Merit::FewestMoves),
        "layers" => distances::layers(context, subject, operands.first()).map(drop),
        "sample" | "weighed sample" => {
            sampling::sample_paths(context, subject, &operands[0], operands.get(1)).map(drop)
        }
        "solve" => Decision::of_start(context, subject, Sought::BestMoves, None).map(drop),
        _ => WeightQuery::follow(context, subject, job, operands),
    }
}
