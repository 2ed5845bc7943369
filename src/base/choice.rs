//! The choice between native code and the evaluator.

/// What runs the transitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EngineChoice {
    /// Native code wherever it can be made and will pay, and the evaluator for the rest.
    #[default]
    Auto,
    /// Native code for every transition. One that has none is an error that says why.
    Native,
    /// The plain evaluator alone.
    Reference,
}
