//! The loops of [`Schedule::Runs`](crate::kernel::schedule::Schedule::Runs).

use super::Word;
use super::body::Writer;

impl Writer<'_> {
    /// The innermost loop is a plain counting one, which the compiler can vectorise.
    pub(super) fn runs(&mut self) {
        let (levels, counters) = (self.levels(), self.context.kernel.counters.len());
        let last = levels[levels.len() - 1];
        let (run, total) = (self.word(Word::Run), self.word(Word::OuterTrips(counters)));
        let row = self.trips(last);
        self.line(format!("const ulong start = get_group_id(0) * {run};"));
        self.line(format!("ulong left = min({run}, {total} - start);"));
        self.split("start", levels.len());
        self.open("while (left > 0)");
        self.line(format!("const ulong stop = c{last} + min(left, {row} - c{last});"));
        self.line(format!("left -= stop - c{last};"));
        self.open(format!("for (; c{last} < stop; c{last}++)"));
        self.iteration();
        self.close();
        for pair in levels.windows(2).rev() {
            let (outer, level) = (pair[0], pair[1]);
            let trips = self.trips(level);
            self.line(format!("if (c{level} == {trips}) c{level} = 0, c{outer}++;"));
        }
        self.close();
    }
}
