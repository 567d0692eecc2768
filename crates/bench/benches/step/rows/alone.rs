//! Runs Topple without the other engines, for a profiler.

use topple_bench::{Filter, Table};

use super::{asleep, ms, peers, show, suite};
use crate::engines::Topple;

pub fn run(filter: &Filter) {
    let mut table = Table::new(&["Row", "Topple", "Worst step", "Check", "Its worst", "Asleep at step", "Hash"]);
    let suite = suite::CASES.iter().filter(|case| filter.wants(case.name) || filter.wants("suite"));
    for case in suite.chain(peers::CASES.iter().filter(|case| filter.wants(case.name))) {
        let scene = &(case.scene)();
        let outcome = &case.run(scene, 1, &[&|| Box::new(Topple::new(scene, 1))])[0];
        table.row([
            case.name.to_owned(),
            ms(outcome.ms),
            ms(outcome.worst_ms),
            case.check.name.to_owned(),
            case.check.show(outcome),
            asleep(outcome),
            format!("{:08x}", outcome.hash >> 32),
        ]);
    }
    show("Milliseconds a step on one thread, with no peer", &table);
}
