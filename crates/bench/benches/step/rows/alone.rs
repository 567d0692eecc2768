//! Topple with no peer beside it, for a profiler.

use topple_bench::{Filter, Table};

use super::{asleep, ms, peers, show, suite};
use crate::engines::Topple;

pub fn run(filter: &Filter) {
    let mut table = Table::new(&["Row", "Topple", "Worst step", "Check", "Its worst", "Asleep at step", "Hash"]);
    let suite = suite::COURSES.iter().filter(|course| filter.wants(course.name) || filter.wants("suite"));
    for course in suite.chain(peers::COURSES.iter().filter(|course| filter.wants(course.name))) {
        let scene = &(course.scene)();
        let outcome = &course.run(scene, 1, &[&|| Box::new(Topple::new(scene, 1))])[0];
        table.row([
            course.name.to_owned(),
            ms(outcome.ms),
            ms(outcome.worst_ms),
            course.check.name.to_owned(),
            course.check.show(outcome),
            asleep(outcome),
            format!("{:08x}", outcome.hash >> 32),
        ]);
    }
    show("Milliseconds a step on one thread, with no peer", &table);
}
