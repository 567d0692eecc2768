//! Refuses crowds. Bodies that start inside one another all touch, so their contacts grow with the square of their
//! number, until a step runs out of memory.

mod moments;
mod overlaps;
mod solid;

use std::collections::{BTreeMap, HashMap};

use crate::action::Action;
use crate::assets::Assets;
use crate::limits;
use crate::schema::EntitySpec;
use moments::Moments;
use solid::{Place, Solid};

/// What brings a crowd, by its index in the file's list.
#[derive(Clone, Copy)]
pub(crate) enum Culprit {
    Entity(usize),
    Action(usize),
}

/// Checks the entities as they are loaded, and those that actions spawn with no simulated step between them.
///
/// `parents` has each entity's parent, and no cycle.
pub(crate) fn check(
    entities: &[EntitySpec],
    parents: &[Option<usize>],
    actions: &[Action],
    assets: &mut Assets,
) -> Result<(), (Culprit, String)> {
    let places = places(entities, parents);
    let spawns = spawns(actions, assets);
    // The solids that appear together, by the step that first simulates them.
    let mut batches: BTreeMap<u64, Vec<(Culprit, Solid)>> = BTreeMap::new();
    let moments = Moments::new(actions);
    let loaded = (entities.iter().zip(&places).enumerate())
        .filter_map(|(index, (spec, place))| Some((Culprit::Entity(index), Solid::new(spec, place)?)));
    batches.insert(moments.of(1), loaded.collect());

    let mut named: HashMap<&str, Place> = HashMap::new();
    if spawns.iter().any(|(_, spec)| spec.parent.is_some()) {
        named.extend(entities.iter().map(|spec| &*spec.name).zip(places));
    }
    let mut room = 2 * limits::ENTITIES;
    let mut id = entities.len();
    for (index, spec) in &spawns {
        let Some(parent) = spec.parent.as_deref().map_or(Some(None), |name| named.get(name).copied().map(Some)) else {
            continue;
        };
        for moment in moments.within(&actions[*index].steps).take(room.max(1)) {
            let place = Place::new(id, spec, parent.as_ref());
            let solid = Solid::new(spec, &place).map(|solid| (Culprit::Action(*index), solid));
            batches.entry(moment).or_default().extend(solid);
            named.insert(&spec.name, place);
            (id, room) = (id + 1, room.saturating_sub(1));
        }
    }

    batches.into_values().try_for_each(|batch| {
        let (culprits, solids): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        overlaps::check(&solids).map_err(|(index, message)| (culprits[index], message))
    })
}

fn places(entities: &[EntitySpec], parents: &[Option<usize>]) -> Vec<Place> {
    let mut places: Vec<Option<Place>> = vec![None; entities.len()];
    let mut path = Vec::new();
    for start in 0..entities.len() {
        path.extend(std::iter::successors(Some(start), |&i| parents[i]).take_while(|&i| places[i].is_none()));
        for i in path.drain(..).rev() {
            places[i] = Some(Place::new(i, &entities[i], parents[i].and_then(|parent| places[parent].as_ref())));
        }
    }
    places.into_iter().flatten().collect()
}

/// What each action spawns, earliest first. One with a bad value is the run's to report.
fn spawns(actions: &[Action], assets: &mut Assets) -> Vec<(usize, EntitySpec)> {
    let read = |(index, action): (usize, &Action)| {
        let (table, mut spec) = (action.spawn()?, EntitySpec::default());
        spec.read(table, assets).and_then(|()| spec.validate(table)).ok()?;
        Some((index, spec))
    };
    let mut spawns: Vec<_> = actions.iter().enumerate().filter_map(read).collect();
    spawns.sort_by_key(|(index, _)| *actions[*index].steps.start());
    spawns
}
