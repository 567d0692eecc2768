//! What a scene file is to say: a world's entities and joints, sorted into the file's own and the pieces of instances.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hecs::Entity;
use topple_physics::{Transform, limits};

use super::capture::{Captured, Found};
use crate::action::Kind;
use crate::assets::Assets;
use crate::contents::Contents;
use crate::instance::piece_name;
use crate::library::Library;
use crate::prefab::{InWorldSpace, Pieces, world_transforms};
use crate::schema::{EntitySpec, JointSpec};
use crate::{Error, Instance};

/// For each entity of a file, and for each joint, its index among those wanted. `None` if it is gone.
pub(super) type Matches = [Vec<Option<usize>>; 2];

pub(super) struct Wanted {
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    /// By the index of their entity, rising.
    pub instances: Vec<Placed>,
    /// The entities, and the joints, that an instance brings.
    pub pieces: [HashSet<usize>; 2],
}

pub(super) struct Placed {
    pub root: usize,
    pub pieces: Arc<Pieces>,
    pub at: Transform,
    /// For each of the pieces' entities and joints.
    pub slots: Matches,
}

/// Matches by the entities that were `spawned` from the old ones, if any were, and else by name.
fn matching<'a>(
    old: impl Iterator<Item = &'a String>,
    spawned: &[Option<Entity>],
    new: impl Iterator<Item = &'a String>,
    found: &[Found],
) -> Vec<Option<usize>> {
    let by_entity: HashMap<Entity, usize> = found.iter().map(|found| found.entity).zip(0..).collect();
    let known: Vec<Option<usize>> = spawned.iter().map(|entity| by_entity.get(&(*entity)?).copied()).collect();
    let taken: HashSet<&usize> = known.iter().flatten().collect();
    let mut rest: HashMap<&String, usize> = new.zip(0..).filter(|(_, index)| !taken.contains(index)).collect();
    old.enumerate().map(|(index, name)| known.get(index).copied().flatten().or_else(|| rest.remove(name))).collect()
}

impl Wanted {
    /// `spawned` has the entities that were made from each of `old`'s entities and joints.
    pub fn new(
        captured: Captured,
        old: &Contents,
        spawned: [Vec<Option<Entity>>; 2],
        library: &mut Library,
        assets: &mut Assets,
    ) -> Result<(Self, Matches), Error> {
        let Captured { entities, joints, found } = captured;
        let mut wanted = Self { entities, joints, instances: Vec::new(), pieces: Default::default() };
        let mut matches = wanted.matches(old, &spawned, [&found[0], &found[1]]);
        for (place, (spec, index)) in old.entities.iter().zip(&matches[0]).enumerate() {
            // One that has only taken the name of an instance is not one.
            let is_same = |&index: &usize| spawned[0].get(place).is_none_or(|old| *old == Some(found[0][index].entity));
            if let Some(new) = index.filter(is_same).map(|index| &mut wanted.entities[index]) {
                new.instance = new.instance.take().or_else(|| spec.instance.clone());
            }
        }

        let index: HashMap<&String, usize> = wanted.entities.iter().map(|spec| &spec.name).zip(0..).collect();
        let parents: Vec<_> = wanted.entities.iter().map(|spec| Some(index[spec.parent.as_ref()?])).collect();
        let holders: Vec<usize> = wanted.joints.iter().map(|spec| index[&spec.a]).collect();
        let worlds = world_transforms(&wanted.entities, &parents);
        for (root, spec) in wanted.entities.iter_mut().enumerate() {
            let placed = spec.instance.as_ref().map(|instance| library.get(instance.path(), assets)).transpose()?;
            let Some(pieces) = placed.or_else(|| spec.ragdoll_pieces()) else { continue };
            if spec.instance.as_ref().is_some_and(Instance::is_unpacked) && pieces.is_whole() {
                spec.instance = None;
                continue;
            }
            let slots = [vec![None; pieces.entities.len()], vec![None; pieces.joints.len()]];
            wanted.instances.push(Placed { root, pieces, at: worlds[root], slots });
        }

        wanted.find_pieces(old, &matches, &found, &parents, &holders);
        wanted.rename_pieces();
        wanted.follow_roots(old, &matches);
        wanted.keep_unmatched(old, &mut matches);
        Ok((wanted, matches))
    }

    fn matches(&self, old: &Contents, spawned: &[Vec<Option<Entity>>; 2], found: [&[Found]; 2]) -> Matches {
        [
            matching(
                old.entities.iter().map(|s| &s.name),
                &spawned[0],
                self.entities.iter().map(|s| &s.name),
                found[0],
            ),
            matching(old.joints.iter().map(|s| &s.name), &spawned[1], self.joints.iter().map(|s| &s.name), found[1]),
        ]
    }

    pub fn matches_by_name(&self, old: &Contents) -> Matches {
        self.matches(old, &Default::default(), [&[], &[]])
    }

    fn position(&self, root: usize) -> Option<usize> {
        self.instances.binary_search_by_key(&root, |placed| placed.root).ok()
    }

    /// Which instance each of `old`'s has become, if it still places the same file.
    pub fn successors(&self, old: &Contents, matches: &Matches) -> Vec<Option<usize>> {
        let same = |root: usize, pieces: &Pieces| {
            self.position(matches[0][root]?).filter(|&at| self.instances[at].pieces.is_same(pieces))
        };
        old.placements.iter().map(|placement| same(placement.root, &placement.pieces)).collect()
    }

    fn name(&self, kind: usize, index: usize) -> &String {
        if kind == 0 { &self.entities[index].name } else { &self.joints[index].name }
    }

    /// Fills an empty slot with an entity or a joint that is in no other, and is no instance itself.
    fn claim(&mut self, instance: usize, kind: usize, piece: usize, index: Option<usize>) {
        let slot = &mut self.instances[instance].slots[kind][piece];
        let is_free = |&index: &usize| slot.is_none() && (kind == 1 || self.entities[index].instance.is_none());
        if let Some(index) = index.filter(is_free).filter(|&index| self.pieces[kind].insert(index)) {
            *slot = Some(index);
        }
    }

    /// A piece is what was spawned as it, or else what has its name, or else what has its `Piece` under the instance.
    /// `holders` has an end of each joint.
    fn find_pieces(
        &mut self,
        old: &Contents,
        matches: &Matches,
        found: &[Vec<Found>; 2],
        parents: &[Option<usize>],
        holders: &[usize],
    ) {
        if self.instances.is_empty() {
            return;
        }
        let successors = self.successors(old, matches);
        for kind in 0..2 {
            for (placement, instance) in
                old.placements.iter().zip(&successors).filter_map(|(old, new)| Some((old, (*new)?)))
            {
                for (piece, slot) in placement.slots[kind].iter().enumerate() {
                    self.claim(instance, kind, piece, slot.index.and_then(|index| matches[kind][index]));
                }
            }
            let by_name: HashMap<String, usize> =
                (0..found[kind].len()).map(|index| (self.name(kind, index).clone(), index)).collect();
            let mut by_piece = HashMap::new();
            for (index, piece) in
                found[kind].iter().enumerate().filter_map(|(index, found)| Some((index, found.piece.as_ref()?)))
            {
                let start = if kind == 0 { parents[index] } else { Some(holders[index]) };
                let mut ancestry = std::iter::successors(start, |&entity| parents[entity]).take(limits::DEPTH);
                by_piece.entry((ancestry.find_map(|entity| self.position(entity)), piece.name())).or_insert(index);
            }
            for instance in 0..self.instances.len() {
                let (root, pieces) = (self.instances[instance].root, Arc::clone(&self.instances[instance].pieces));
                for (piece, key) in pieces.own_names(kind).enumerate() {
                    self.claim(
                        instance,
                        kind,
                        piece,
                        by_name.get(&piece_name(&self.entities[root].name, key)).copied(),
                    );
                    self.claim(instance, kind, piece, by_piece.get(&(Some(instance), key)).copied());
                }
            }
        }
    }

    /// A piece that is still called by its own name goes with the name of its instance.
    fn rename_pieces(&mut self) {
        let mut renamed: [HashMap<String, String>; 2] = Default::default();
        for (kind, count) in [self.entities.len(), self.joints.len()].into_iter().enumerate() {
            let mut taken: HashSet<String> = (0..count).map(|index| self.name(kind, index).clone()).collect();
            for placed in &self.instances {
                for (key, index) in placed
                    .pieces
                    .own_names(kind)
                    .zip(&placed.slots[kind])
                    .filter_map(|(key, slot)| Some((key, (*slot)?)))
                {
                    let (name, due) = (self.name(kind, index), piece_name(&self.entities[placed.root].name, key));
                    if name.strip_suffix(key).is_some_and(|start| start.ends_with('/')) && taken.insert(due.clone()) {
                        renamed[kind].insert(name.clone(), due);
                    }
                }
            }
        }
        let rename = |kind: usize, name: &mut String| {
            if let Some(new) = renamed[kind].get(name) {
                name.clone_from(new);
            }
        };
        for spec in &mut self.entities {
            [Some(&mut spec.name), spec.parent.as_mut()].into_iter().flatten().for_each(|name| rename(0, name));
        }
        for spec in &mut self.joints {
            rename(1, &mut spec.name);
            [Some(&mut spec.a), spec.b.as_mut()].into_iter().flatten().for_each(|name| rename(0, name));
        }
    }

    /// Moving an instance leaves its anchors and velocities behind in a world. That is no edit of them.
    fn follow_roots(&mut self, old: &Contents, matches: &Matches) {
        for (before, instance) in old.placements.iter().zip(self.successors(old, matches)) {
            let Some(Placed { pieces, at, slots, .. }) =
                instance.map(|at| &self.instances[at]).filter(|now| now.at != before.at)
            else {
                continue;
            };
            for (own, index) in pieces.entities.iter().zip(&slots[0]).filter_map(|(own, slot)| Some((own, (*slot)?))) {
                self.entities[index].follow(own.clone().placed(&before.at), own.clone().placed(at));
            }
            for (own, index) in pieces.joints.iter().zip(&slots[1]).filter_map(|(own, slot)| Some((own, (*slot)?))) {
                self.joints[index].follow(own.clone().placed(&before.at), own.clone().placed(at));
            }
        }
    }

    /// What a name that matched nothing in `old` is now, if its instance is still one.
    pub fn unmatched(&self, old: &Contents, matches: &Matches, kind: Kind, name: &str) -> Option<String> {
        let before = *old.unmatched.get(&(kind, name.to_owned()))?;
        let root = matches[0][before].filter(|&root| self.position(root).is_some())?;
        Some(format!("{}{}", self.entities[root].name, &name[old.entities[before].name.len()..]))
    }

    /// The piece that a child or a joint names may come back, so the name stays, though the world could not hold it.
    fn keep_unmatched(&mut self, old: &Contents, matches: &mut Matches) {
        for ((spec, parent), index) in old.entities.iter().zip(&old.parents).zip(&matches[0]) {
            let due = spec.parent.as_ref().and_then(|name| self.unmatched(old, matches, Kind::Entity, name));
            if let (Some(due), Some(root), Some(index)) = (due, parent.and_then(|root| matches[0][root]), *index)
                && self.entities[index].parent.as_ref() == Some(&self.entities[root].name)
            {
                self.entities[index].parent = Some(due);
            }
        }
        if old.dormant.is_empty() {
            return;
        }
        let index: HashMap<&String, usize> = old.entities.iter().map(|spec| &spec.name).zip(0..).collect();
        let mut slots = HashMap::new();
        for (before, instance) in old.placements.iter().zip(self.successors(old, matches)) {
            slots.extend(
                before.slots[1].iter().zip(0..).filter_map(|(slot, piece)| Some((slot.index?, (instance?, piece)))),
            );
        }
        let mut taken: HashSet<String> = self.joints.iter().map(|spec| spec.name.clone()).collect();
        for (place, spec) in old.joints.iter().enumerate().filter(|(place, _)| old.dormant.contains(place)) {
            let end = |name: &String| match index.get(name) {
                Some(&entity) => Some(self.entities[matches[0][entity]?].name.clone()),
                None => self.unmatched(old, matches, Kind::Entity, name),
            };
            let ends = end(&spec.a).zip(spec.b.as_ref().map_or(Some(None), |b| end(b).map(Some)));
            // A new joint that has taken its name is not it.
            matches[1][place] = None;
            let Some((a, b)) = ends else { continue };
            let mut joint = spec.clone();
            let mut names = (1..).map(|n| if n == 1 { spec.name.clone() } else { format!("{} {n}", spec.name) });
            (joint.name, joint.a, joint.b) = (names.find(|name| taken.insert(name.clone())).unwrap_or_default(), a, b);
            matches[1][place] = Some(self.joints.len());
            if let Some(&(instance, piece)) = slots.get(&place) {
                self.claim(instance, 1, piece, Some(self.joints.len()));
            }
            self.joints.push(joint);
        }
    }
}
