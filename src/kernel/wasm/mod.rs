//! The back end for a browser. Each routine becomes a WebAssembly module of one function, which the host instantiates
//! on this module's own memory and adds to its table of functions. It is then called like any other.

mod locals;
mod nesting;
mod translate;

use super::abi::{Adding, Optimisation};
use super::form::Routine;
use smallvec::{SmallVec, smallvec};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Gives the function's place in the table, or zero if the browser refuses the module.
    fn install(module: *const u8, length: usize) -> usize;
    fn uninstall(place: usize);
}

/// The browser decides how far to optimise.
#[derive(Clone)]
pub struct Target;

pub fn host(_: Optimisation) -> Result<Target, String> {
    Ok(Target)
}

type Entry = unsafe extern "C" fn(*mut u8, *mut u64) -> u64;

/// One routine, in the table of functions.
pub struct MachineCode {
    entry: Entry,
    /// The most words that it passes in one call. It has no stack in memory, so its caller lends it the room.
    row: usize,
}

impl MachineCode {
    pub fn compile(_: Target, mut routine: Routine) -> Result<MachineCode, String> {
        locals::reuse_registers(&mut routine);
        let pieces = nesting::nested(&mut routine);
        let (module, row) = translate::module(&routine, &pieces);
        // SAFETY: the host only reads those bytes.
        let place = unsafe { install(module.as_ptr(), module.len()) };
        // SAFETY: a function's address is its place in the table, and this one has been made with that signature.
        let entry = unsafe { std::mem::transmute::<usize, Option<Entry>>(place) };
        Ok(MachineCode { entry: entry.ok_or("this browser refuses the compiled code")?, row })
    }

    /// # Safety
    /// The argument must be the batch or the key that the routine takes, and all else that it has the address of must be alive.
    #[inline(always)]
    pub unsafe fn call(&self, argument: *mut u8) -> u64 {
        let mut row: SmallVec<[u64; 4]> = smallvec![0; self.row];
        // SAFETY: the caller's promise, and the row is as long as the routine needs.
        unsafe { (self.entry)(argument, row.as_mut_ptr()) }
    }

    /// Edges are always written down, and added by the engine.
    pub fn adder(&self, _: Adding) -> Option<&MachineCode> {
        None
    }
}

impl Drop for MachineCode {
    fn drop(&mut self) {
        // SAFETY: the function is called only through a borrow of this.
        unsafe { uninstall(self.entry as usize) }
    }
}

/// A browser has no general code, so the evaluator runs whatever has no native form.
pub mod general {
    use crate::eval::{Evaluator, GeneralCode, Unit};
    use crate::ir::Program;
    use std::rc::Rc;

    pub struct Entries;

    impl Entries {
        pub fn new(_: &Program) -> Entries {
            Entries
        }
    }

    pub fn compile(
        _: &super::Target,
        _: &Evaluator,
        _: &Entries,
        _: Unit,
    ) -> Result<Option<Rc<dyn GeneralCode>>, String> {
        Ok(None)
    }
}
