//! Filters that name many entities.

use crate::fixture::*;

#[test]
fn a_filter_forgets_none_of_the_entities_that_it_excludes() {
    let mut rig = Rig::new();
    let row: Vec<Entity> = (0..60).map(|n| rig.spawn((at(n as f32, 0.0, 0.0), cube(0.5)))).collect();
    rig.sync();
    let found = |filter: &Filter<'_>| -> Vec<Entity> {
        rig.physics.cast_ray_all(-Vec3::X, Vec3::X, 99.0, filter).into_iter().map(|hit| hit.entity).collect()
    };
    let mut filter = Filter::default();
    for count in 1..=50 {
        let before = filter.clone();
        filter = filter.excluding(row[count - 1]);
        assert_eq!(found(&filter), row[count..]);
        assert_eq!(found(&filter.clone().excluding_all(&row[55..])), row[count..55]);
        assert_eq!(found(&before), row[count - 1..]);
    }
}

#[test]
fn a_short_filter_allocates_nothing_and_a_long_one_frees_all() {
    let mut world = World::new();
    let entities: Vec<Entity> = (0..200).map(|_| world.spawn(())).collect();
    let heap_use = |excluded: &[Entity]| {
        allocation_counter::measure(|| drop(excluded.iter().copied().fold(Filter::default(), Filter::excluding)))
    };
    assert_eq!(heap_use(&entities[..16]).count_total, 0);
    assert_eq!(heap_use(&entities).bytes_current, 0);
}
