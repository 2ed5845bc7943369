//! Prefetching, and the choice of instructions by the processor at hand.

/// Asks for an item to be brought into the cache, and doesn't wait for it. The place may be past the end.
#[inline(always)]
pub fn prefetch<T>(items: &[T], place: usize) {
    let _address = items.as_ptr().wrapping_add(place);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has the instruction, which reads nothing and can't fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// Shows that the processor has vectors and bit counting. Any but an old x86 does.
#[derive(Clone, Copy)]
pub struct Modern(());

impl Modern {
    #[inline(always)]
    pub fn detect() -> Option<Modern> {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if !(has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt")) {
                return None;
            }
        }
        Some(Modern(()))
    }

    /// Runs `work`, which must be marked for inlining, compiled with those instructions.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
            fn modern<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: `detect` has seen that the processor has every feature that `modern` enables.
            unsafe { modern(work) }
        }
        #[cfg(not(target_arch = "x86_64"))]
        work()
    }
}

/// Runs `work`, which must be marked for inlining, with the best instructions. It is compiled twice.
#[inline(always)]
pub fn with_best_instructions<R>(work: impl FnOnce() -> R) -> R {
    match Modern::detect() {
        Some(processor) => processor.run(work),
        None => work(),
    }
}

/// Evaluates `$body` with the constant `$name` set to the key's width, if that is at most the constant `$widest` and
/// at most 2. Wider keys and old processors share one copy, in which it is zero. Each copy adds to the build's time.
macro_rules! by_width {
    ($width:expr, up_to $widest:expr, $name:ident => $body:expr) => {{
        use $crate::engine::store::instructions::Modern;
        if const { $widest >= 1 }
            && let (1, Some(processor)) = ($width, Modern::detect())
        {
            const $name: usize = 1;
            processor.run(
                #[inline(always)]
                || $body,
            )
        } else if const { $widest >= 2 }
            && let (2, Some(processor)) = ($width, Modern::detect())
        {
            const $name: usize = 2;
            processor.run(
                #[inline(always)]
                || $body,
            )
        } else {
            const $name: usize = 0;
            $body
        }
    }};
}
pub(in crate::engine) use by_width;
