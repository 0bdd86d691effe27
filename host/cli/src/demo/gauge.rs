//! A value's range over a period.

#[derive(Clone, Copy, Default)]
pub struct Gauge {
    pub min: i32,
    pub max: i32,
    pub last: i32,
}

impl Gauge {
    pub fn set(&mut self, value: i32) {
        self.min = self.min.min(value);
        self.max = self.max.max(value);
        self.last = value;
    }

    /// Returns the period's figures, and starts the next from the present value.
    pub fn end_period(&mut self) -> Gauge {
        let period = *self;
        (self.min, self.max) = (self.last, self.last);
        period
    }
}
