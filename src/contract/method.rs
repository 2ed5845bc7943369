//! The ways of answering a question, by the names that `explain` and `--stats` give them.

/// `docs/architecture.md` says where each is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    LoneRun,
    Lanes,
    Polynomials,
    ForwardSweep,
    SweepForEachMark,
    ForwardChances,
    WalkBack,
    BranchAndBound,
    Beam,
    WideningBeam,
    BreadthFirst,
    Dijkstra,
    BellmanFord,
    AStar,
    Simulation,
    SmallGraph,
    Tabulation,
    BackwardPass,
    StoredGraph,
    RetrogradeRounds,
    ClauseLearning,
    RunsByLength,
    DepthFirst,
    NearestRuns,
    SideBeam,
    IdaStar,
    AlphaBeta,
    ForwardBackward,
    ExternalBreadthFirst,
    ExternalRetrograde,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Method::LoneRun => "lone run",
            Method::Lanes => "stored sweep with lanes",
            Method::Polynomials => "forward sweep of polynomials",
            Method::ForwardSweep => "forward sweep",
            Method::SweepForEachMark => "forward sweep for each mark",
            Method::ForwardChances => "forward sweep of chances",
            Method::WalkBack => "forward sweep and walk back",
            Method::BranchAndBound => "branch and bound",
            Method::Beam => "beam search",
            Method::WideningBeam => "widening beam search",
            Method::BreadthFirst => "breadth-first search",
            Method::Dijkstra => "Dijkstra's algorithm",
            Method::BellmanFord => "Bellman-Ford",
            Method::AStar => "A*",
            Method::Simulation => "rejection sampling",
            Method::SmallGraph => "small stored graph",
            Method::Tabulation => "array filled in order",
            Method::BackwardPass => "backward pass without edges",
            Method::StoredGraph => "stored graph",
            Method::RetrogradeRounds => "retrograde analysis in rounds",
            Method::ClauseLearning => "clause learning",
            Method::RunsByLength => "breadth-first search of runs",
            Method::NearestRuns => "side search of runs, breadth first",
            Method::DepthFirst => "depth-first search",
            Method::SideBeam => "side beam",
            Method::IdaStar => "IDA*",
            Method::AlphaBeta => "alpha-beta",
            Method::ForwardBackward => "forward-backward sweep",
            Method::ExternalBreadthFirst => "external breadth-first search",
            Method::ExternalRetrograde => "external retrograde analysis",
        }
    }

    /// Whether it takes turns beside another method, and not its place after it.
    pub fn is_rival(self) -> bool {
        matches!(
            self,
            Method::DepthFirst | Method::NearestRuns | Method::SideBeam | Method::IdaStar | Method::AlphaBeta
        )
    }
}

/// A set of methods.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Methods(u32);

impl Methods {
    pub fn has(self, method: Method) -> bool {
        self.0 >> method as u32 & 1 == 1
    }

    pub fn with(self, method: Method) -> Methods {
        Methods(self.0 | 1 << method as u32)
    }
}

impl FromIterator<Method> for Methods {
    fn from_iter<I: IntoIterator<Item = Method>>(methods: I) -> Methods {
        methods.into_iter().fold(Methods::default(), Methods::with)
    }
}
