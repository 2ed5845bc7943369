//! Has Cranelift compile functions, and owns their memory.

use super::translate::{relay_signature, translate, translate_relay};
use crate::contract::Addition;
use crate::kernel::abi::{Adding, Optimisation};
use crate::kernel::form::Routine;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Signature};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError};
use std::sync::{Mutex, OnceLock};

pub type Target = cranelift_codegen::isa::OwnedTargetIsa;

/// In a longer routine, or with longer counts, writing the edges down is a small part of the work.
const ADDING_STATEMENTS: usize = 1000;
const ADDED_LIMBS: usize = 4;

/// The description of this processor, or why Cranelift can't make code for it.
pub fn host(optimisation: Optimisation) -> Result<Target, String> {
    let mut flags = settings::builder();
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [
        ("opt_level", if optimisation == Optimisation::Speed { "speed" } else { "none" }),
        ("enable_verifier", verify),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    let isa = cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())?;
    if isa.pointer_bits() == 64 { Ok(isa) } else { Err("it is not a 64-bit processor".into()) }
}

/// Memory for some functions. They have no relocations: every address that they use is a constant,
/// so they may lie anywhere. Their addresses mean nothing once this is dropped.
pub struct Executable(Mutex<Option<JITModule>>);

impl Executable {
    pub fn new(isa: Target) -> Executable {
        Executable(Mutex::new(Some(JITModule::new(JITBuilder::with_isa(
            isa,
            cranelift_module::default_libcall_names(),
        )))))
    }

    fn module(&mut self) -> &mut JITModule {
        self.0.get_mut().ok().and_then(Option::as_mut).expect("internal error: machine code has been freed")
    }

    /// Of a C function from this many words to one.
    pub fn c_signature(&mut self, arguments: usize) -> Signature {
        let word = AbiParam::new(I64);
        Signature {
            params: vec![word; arguments],
            returns: vec![word],
            call_conv: self.module().isa().default_call_conv(),
        }
    }

    /// Adds a function, and gives its address.
    pub fn define(
        &mut self,
        signature: Signature,
        body: impl FnOnce(&mut FunctionBuilder),
    ) -> Result<*const u8, String> {
        let module = self.module();
        let mut context = module.make_context();
        let mut scratch = FunctionBuilderContext::new();
        context.func.signature = signature;
        let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
        body(&mut builder);
        builder.finalize(module.target_config());
        let unmade = |error: ModuleError| format!("machine code could not be made ({error})");
        let function = module.declare_anonymous_function(&context.func.signature).map_err(unmade)?;
        module.define_function(function, &mut context).map_err(unmade)?;
        module.finalize_definitions().map_err(|error| format!("the system won't let machine code run ({error})"))?;
        Ok(module.get_finalized_function(function))
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        if let Ok(Some(module)) = self.0.get_mut().map(Option::take) {
            // SAFETY: whoever holds the address of one of its functions holds this too, and calls it only through a borrow.
            unsafe { module.free_memory() };
        }
    }
}

/// One routine as machine code.
pub struct MachineCode {
    entry: unsafe extern "C" fn(*mut u8) -> u64,
    _executable: Executable,
    /// It is there if the routine is short enough to be compiled again, with additions in the place of its edges.
    source: Option<(Target, Routine)>,
    /// For each way of adding.
    adders: [OnceLock<Option<Box<MachineCode>>>; 2 * (ADDED_LIMBS + 4)],
}

impl MachineCode {
    pub fn compile(isa: Target, routine: Routine) -> Result<MachineCode, String> {
        let code = MachineCode::with_addition(isa.clone(), &routine, None)?;
        let statements = routine.blocks.iter().flat_map(|block| &block.statements);
        let is_short = statements.count() <= ADDING_STATEMENTS && !routine.is_function;
        Ok(MachineCode { source: is_short.then_some((isa, routine)), ..code })
    }

    fn with_addition(isa: Target, routine: &Routine, adding: Option<Adding>) -> Result<MachineCode, String> {
        let mut executable = Executable::new(isa);
        let signature = executable.c_signature(1);
        let relay = routine
            .is_function
            .then(|| executable.define(relay_signature(), |builder| translate_relay(builder, signature.call_conv)))
            .and_then(Result::ok);
        let code = executable
            .define(signature, |builder| translate(routine, relay.map(|code| code as i64), adding, builder))?;
        // SAFETY: the function has just been made with this signature and the host's C calling convention.
        let entry = unsafe { std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut u8) -> u64>(code) };
        Ok(MachineCode { entry, _executable: executable, source: None, adders: Default::default() })
    }

    /// # Safety
    /// The argument must be the batch or the key that the routine takes, and all else that it has the address of must be alive.
    #[inline(always)]
    pub unsafe fn call(&self, argument: *mut u8) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { (self.entry)(argument) }
    }

    /// The same routine with this addition. The first thread to ask for it compiles it.
    pub fn adder(&self, adding: Adding) -> Option<&MachineCode> {
        let (isa, routine) = self.source.as_ref()?;
        let kind = match adding.addition {
            Addition::Presence => 0,
            Addition::Residue(_) => 1,
            Addition::Cheapest(sign) => 2 + usize::from(sign < 0),
            Addition::Count(limbs) => 3 + limbs,
        };
        let compile = || MachineCode::with_addition(isa.clone(), routine, Some(adding)).ok().map(Box::new);
        self.adders.get(2 * kind + usize::from(adding.caches_cells))?.get_or_init(compile).as_deref()
    }
}
