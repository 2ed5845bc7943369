//! The number types in which ways are counted, each tried when the one before overflows.

use dashu_int::UBig;

/// A count in a machine word or two, or of any size.
pub trait Weight: Clone + Default + From<u8> + Into<UBig> + Send + Sync + 'static {
    /// Tells whether the sum overflowed.
    fn add(&mut self, other: &Self) -> bool;
    /// Only for products that are part of the total, and so fit.
    fn times(&self, other: &Self) -> Self;

    fn to_big(&self) -> UBig {
        self.clone().into()
    }
}

macro_rules! machine_weight {
    ($($word:ty),*) => {$(
        impl Weight for $word {
            #[inline(always)]
            fn add(&mut self, other: &Self) -> bool {
                let overflowed;
                (*self, overflowed) = self.overflowing_add(*other);
                overflowed
            }

            #[inline(always)]
            fn times(&self, other: &Self) -> Self {
                self.wrapping_mul(*other)
            }
        }
    )*};
}
machine_weight!(u64, u128);

impl Weight for UBig {
    fn add(&mut self, other: &Self) -> bool {
        *self += other;
        false
    }

    #[inline(never)]
    fn times(&self, other: &Self) -> Self {
        self * other
    }
}
