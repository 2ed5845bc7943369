//! What every model declares: its arguments, helpers, `let`s and fields. The rest is in `transitions`, or else in `rules`.

use super::context::{Context, Place};
use super::{Checker, Entity, Progress, default_players, defined_twice, node};
use crate::base::diagnostic::{Outcome, fault};
use crate::ir::{self, Body, Bounds, EnumId, Expr, Kind, ModelId, Type};
use crate::syntax::tree::{self, Clause};
use hashbrown::{HashMap, HashSet};

pub(super) struct Scope<'a> {
    pub file: usize,
    progress: Progress<&'a tree::Model>,
    pub names: HashMap<&'a str, Entity>,
    /// For each of those, how many came before it.
    pub order: HashMap<&'a str, usize>,
    /// The names of all its `let`s and fields, which `names` gains one by one.
    pub promised: HashSet<&'a str>,
    /// The types of the arguments and `let`s.
    pub constants: Vec<Type>,
    /// The types of the `let`s that read unknowns.
    pub derived: Vec<Type>,
    /// How many unknowns it declares.
    pub unknowns: usize,
    /// The `let`s that nothing has read so far, by their places.
    pub unread: HashMap<usize, &'a tree::Name>,
    /// The names of the variables in its transitions so far.
    pub transient: HashSet<&'a str>,
    pub players: Option<EnumId>,
    /// What a computed float becomes when it is rolled: a variable, which an exact question settles as `ratio`.
    pub chance_type: Type,
}

impl<'a> Checker<'a> {
    pub(super) fn declare_model(&mut self, file: usize, tree: &'a tree::Model) {
        let mut clauses = tree.clauses.iter().filter_map(|clause| match clause {
            Clause::Players(first, second) => Some([first, second]),
            _ => None,
        });
        let named = clauses.next();
        self.errors.extend(clauses.map(|[first, _]| fault("a game has one `players`").at(first.span)));
        let players = tree.game.then(|| match named {
            None => default_players(),
            Some(names) => match names.map(|name| self.scopes[file].get(name.text.as_str()).copied()) {
                [Some(Entity::EnumConstant(a, 0)), Some(Entity::EnumConstant(b, 1))]
                    if a == b && self.program.enums[a].constants.len() == 2 =>
                {
                    for (place, name) in names.into_iter().enumerate() {
                        self.note_entity(&name.text, name.span, Entity::EnumConstant(a, place), None);
                    }
                    a
                }
                _ => self.add_enum("Player", names.to_vec()),
            },
        });
        self.define(&tree.name, Entity::Model(self.models.next_id()));
        let chance_type = self.fresh();
        let unknowns = tree.clauses.iter().filter(|clause| matches!(clause, Clause::Unknown { .. })).count();
        self.models.push(Scope {
            file,
            progress: Progress::Waiting(tree),
            names: HashMap::new(),
            order: HashMap::new(),
            promised: declared_names(tree),
            constants: Vec::new(),
            derived: Vec::new(),
            unknowns,
            unread: HashMap::new(),
            transient: HashSet::new(),
            players,
            chance_type,
        });
        let mark_type = self.fresh();
        self.program.models.push(ir::Model {
            name: tree.name.text.clone(),
            span: tree.name.span,
            mark_type,
            rules: (unknowns > 0).then(ir::Rules::default),
            ..ir::Model::default()
        });
    }

    /// What `Player` means here: the players of this game, or else of the first one.
    pub(super) fn players(&self) -> EnumId {
        let own = self.context.model.and_then(|model| self.models[model].players);
        own.or_else(|| self.models.iter().find_map(|scope| scope.players)).unwrap_or(default_players())
    }

    pub(super) fn need_model(&mut self, id: ModelId) -> Outcome<()> {
        match self.models[id].progress {
            Progress::Done => {}
            Progress::Running => {
                return Err(fault(format!("`{}` is defined in terms of itself", self.program.models[id].name)));
            }
            Progress::Waiting(tree) => {
                self.models[id].progress = Progress::Running;
                self.declarations(id, tree);
                if self.models[id].unknowns > 0 {
                    self.rules(id, tree)
                } else {
                    self.transitions(id, tree)
                }
                self.warn_of_unread_constants(id);
                self.models[id].progress = Progress::Done;
            }
        }
        Ok(())
    }

    pub(super) fn model_body(&mut self, id: ModelId, place: Place, check: impl FnOnce(&mut Self) -> Expr) -> Body {
        let (body, effects) = self.body(Context::new(self.models[id].file, Some(id), place), check);
        self.program.models[id].effects.include(effects);
        body
    }

    pub(super) fn name_in(&mut self, id: ModelId, name: &'a tree::Name, entity: Entity) {
        self.note_new_entity(name, entity, Some(id));
        let scope = &mut self.models[id];
        scope.order.entry(&name.text).or_insert(scope.names.len());
        if scope.names.insert(&name.text, entity).is_some() {
            self.errors.push(defined_twice(name));
        }
    }

    pub(super) fn check_helper(&mut self, id: ModelId, helper: &tree::Function) {
        if let Some(&Entity::Function(function)) = self.models[id].names.get(helper.name.text.as_str()) {
            self.check_function(function);
        }
    }

    fn add_constant(&mut self, id: ModelId, name: Option<&'a tree::Name>, ty: Type) -> usize {
        let place = self.models[id].constants.len();
        self.models[id].constants.push(ty);
        if let Some(name) = name.filter(|name| name.text != "_") {
            self.name_in(id, name, Entity::Constant(place));
        }
        place
    }

    /// Arguments, helpers' names, `let`s and fields.
    fn declarations(&mut self, id: ModelId, tree: &'a tree::Model) {
        for (name, annotation) in &tree.formals {
            let ty = self
                .model_body(id, Place::Setup, |checker| node(Kind::Nothing, checker.annotation(annotation), name.span))
                .expr
                .ty;
            self.program.models[id].formals.push((name.text.clone(), ty.clone()));
            self.add_constant(id, Some(name), ty);
        }
        for clause in &tree.clauses {
            if let Clause::Helper(helper) = clause {
                let function = self.add_function(self.models[id].file, Some(id), helper);
                self.name_in(id, &helper.name, Entity::Function(function));
            }
        }
        for clause in &tree.clauses {
            match clause {
                Clause::Field { tally, name, domain, start } => {
                    self.field(id, *tally, name, domain.as_ref(), start.as_ref())
                }
                Clause::Unknown { name, domain } => self.field(id, false, name, Some(domain), None),
                Clause::Statement(requirement @ tree::Expr { kind: tree::Kind::Require(_, message), .. })
                    if message.is_some() || self.models[id].unknowns == 0 =>
                {
                    let body = self.model_body(id, Place::Setup, |checker| checker.expr(requirement));
                    self.program.models[id].constants.push(body);
                    self.add_constant(id, None, Type::Unit);
                }
                Clause::Statement(tree::Expr {
                    kind: tree::Kind::Bind { mutable, pattern, annotation, value },
                    span,
                    ..
                }) => {
                    if *mutable {
                        self.errors.push(
                            fault("a model has no `var`")
                                .at(*span)
                                .help("write `state` for what changes, or `let` for a constant"),
                        );
                    }
                    self.definition(id, pattern, annotation.as_deref(), value);
                }
                _ => {}
            }
        }
    }

    fn definition(
        &mut self,
        id: ModelId,
        pattern: &'a tree::Pattern,
        annotation: Option<&'a tree::Expr>,
        value: &'a tree::Expr,
    ) {
        let Scope { file, unknowns, .. } = self.models[id];
        let entity = Entity::Constant(self.models[id].constants.len());
        if let (tree::Pattern::Name(_), None) = (pattern, annotation) {
            self.note_let(entity, file, Some(id), value);
        }
        let mark = self.mark();
        let place = if unknowns > 0 { Place::Probe } else { Place::Setup };
        let stand_in = self.check_if_only_domain(entity, Some(id));
        let body =
            stand_in.unwrap_or_else(|| self.model_body(id, place, |checker| checker.annotated(annotation, value)));
        self.generalise(&body.expr.ty, mark);
        if unknowns > 0 && self.reads_unknowns(&body.expr) {
            self.lets.remove(&(entity, Some(id)));
            return self.derive(id, pattern, body);
        }
        if let tree::Pattern::Name(name) = pattern {
            let scope = &mut self.models[id];
            scope.unread.insert(scope.constants.len(), name);
        }
        self.constant(id, pattern, body);
    }

    fn constant(&mut self, id: ModelId, pattern: &'a tree::Pattern, body: Body) {
        let ty = body.expr.ty.clone();
        self.program.models[id].constants.push(body);
        match pattern {
            tree::Pattern::Name(name) => _ = self.add_constant(id, Some(name), ty),
            tree::Pattern::Tuple(parts, span) => {
                let whole = node(Kind::Constant(self.add_constant(id, None, ty.clone())), ty, *span);
                for (place, part) in parts.iter().enumerate() {
                    let body =
                        self.model_body(id, Place::Setup, |checker| checker.unpack(whole.clone(), place, parts.len()));
                    self.constant(id, part, body);
                }
            }
        }
    }

    fn field(
        &mut self,
        id: ModelId,
        tally: bool,
        name: &'a tree::Name,
        domain: Option<&'a tree::Expr>,
        start: Option<&'a tree::Expr>,
    ) {
        let span = domain.map_or(name.span, |domain| domain.span);
        let mut written = None;
        let Body { slots, .. } = self.model_body(id, Place::Setup, |checker| {
            written = domain.map(|domain| checker.domain(domain));
            Expr::default()
        });
        let start = start.map(|start| {
            self.model_body(id, Place::Setup, |checker| match &written {
                Some((_, ty)) => checker.expect(start, ty),
                None => checker.value(start),
            })
        });
        let (domain, ty) = written.unwrap_or_else(|| {
            let ty = start.as_ref().map_or(Type::Never, |start| self.inhabited(&start.expr.ty));
            (self.domain_of_parts(&ty, span), ty)
        });
        let is_no_counter = &mut |part: &Type| !matches!(part, Type::Int | Type::List(_) | Type::Never);
        if tally && (start.is_some() || self.program.type_contains(&ty, is_no_counter)) {
            let help = "write `tally name: 0..=top`, or `[0..=top; n]` for several";
            self.errors.push(fault("a tally is a counter from 0, or a list of them").at(name.span).help(help));
        }
        self.name_in(id, name, Entity::Field(self.program.models[id].fields.len()));
        self.program.models[id].fields.push(ir::Field {
            name: name.text.clone(),
            span: name.span,
            ty,
            tally,
            bounds: Bounds { domain, slots, span },
            start,
        });
    }
}

fn declared_names(model: &tree::Model) -> HashSet<&str> {
    let mut names = Vec::new();
    for clause in &model.clauses {
        match clause {
            Clause::Field { name, .. } | Clause::Unknown { name, .. } => names.push(name),
            Clause::Statement(tree::Expr { kind: tree::Kind::Bind { pattern, .. }, .. }) => {
                names.extend(pattern.names())
            }
            _ => {}
        }
    }
    names.into_iter().map(|name| name.text.as_str()).collect()
}
