//! Adding joints to the selection: one body to the world, two to each other, or more as a chain.

use glam::Vec3;
use hecs::Entity;
use topple_physics::{Joint, JointKind, RigidBody, world_transform};

use super::entities::{UniqueNames, all_joints};
use super::record::Record;
use super::session::Session;

const USAGE: &str = "Select one body to attach it to the world, two to join them, or more to make a chain";
const PULLEY_USAGE: &str = "Select the two bodies that the rope joins";
const COUPLING_USAGE: &str = "Select two or more hinges or sliders, or the bodies that they move";

/// A selected entity that a joint can hold.
#[derive(Clone, Copy)]
struct Link {
    entity: Entity,
    position: Vec3,
    has_body: bool,
}

fn length(chain: &[Link]) -> f32 {
    chain.windows(2).map(|pair| pair[0].position.distance(pair[1].position)).sum()
}

/// The links in the order of selection, unless going from one end to each nearest neighbour is shorter. A box selects
/// in no useful order.
fn in_chain_order(selected: Vec<Link>) -> Vec<Link> {
    let centre = selected.iter().map(|link| link.position).sum::<Vec3>() / selected.len() as f32;
    let mut left = selected.clone();
    let mut chain: Vec<Link> = Vec::new();
    let rank = |link: &Link, last: Option<&Link>| {
        last.map_or(-link.position.distance(centre), |last| link.position.distance(last.position))
    };
    while let Some(next) =
        (0..left.len()).min_by(|&a, &b| rank(&left[a], chain.last()).total_cmp(&rank(&left[b], chain.last())))
    {
        chain.push(left.remove(next));
    }
    if length(&chain) < 0.99 * length(&selected) { chain } else { selected }
}

fn to_world(kind: JointKind, link: Link) -> Option<Joint> {
    let mut joint = Joint::new(kind, link.entity, None);
    if kind.has_length() {
        joint.anchor_b = link.position + Vec3::Y * 2.0;
    }
    (link.has_body && kind != JointKind::Pulley).then_some(joint)
}

/// `None` if neither has a body.
fn between(kind: JointKind, first: Link, second: Link) -> Option<Joint> {
    let [a, b] = if first.has_body { [first, second] } else { [second, first] };
    let mut joint = Joint::new(kind, a.entity, b.entity);
    if !kind.has_length() && b.has_body {
        joint.anchor = Some(a.position.midpoint(b.position));
    }
    if kind == JointKind::Pulley {
        let height = a.position.y.max(b.position.y) + 2.0;
        joint.over_a = a.position.with_y(height);
        joint.over_b = b.position.with_y(height);
    }
    a.has_body.then_some(joint)
}

/// A joint of a chain. A hinge lets the chain sag, and a ball joint or a slider lies along it.
fn along_chain(kind: JointKind, first: Link, second: Link) -> Option<Joint> {
    let mut joint = between(kind, first, second)?;
    let along = (second.position - first.position).normalize_or(Vec3::Y);
    match kind {
        JointKind::Hinge => joint.axis = along.cross(Vec3::Y).normalize_or(Vec3::Z),
        JointKind::Ball | JointKind::Slider => joint.axis = along,
        _ => {}
    }
    Some(joint)
}

/// Couples each selected hinge or slider to the one before it. A body stands for the first such joint that moves it.
fn couplings(session: &Session) -> Vec<Joint> {
    let mut joints = all_joints(&session.world);
    joints.retain(|(_, joint)| joint.kind.can_be_coupled());
    joints.sort_unstable_by_key(|(entity, _)| entity.id());
    let joint_for = |&selected: &Entity| {
        let itself = joints.iter().find(|(entity, _)| *entity == selected);
        Some(itself.or_else(|| joints.iter().find(|(_, joint)| joint.a == selected))?.0)
    };
    let mut ends: Vec<Entity> = session.selection.iter().filter_map(joint_for).collect();
    ends.dedup();
    ends.windows(2).map(|pair| Joint::coupling(pair[1], pair[0], 1.0)).collect()
}

/// Adds joints of this `kind`, whose names start with `name`, and selects them.
pub(super) fn join_selection(session: &mut Session, kind: JointKind, name: &str) {
    let link = |&entity: &Entity| {
        let has_body = session.world.satisfies::<&RigidBody>(session.physics.body_of(entity)?);
        Some(Link { entity, position: world_transform(&session.world, entity)?.position, has_body })
    };
    let links: Vec<Link> = session.selection.iter().filter_map(link).collect();
    let joints: Vec<Joint> = match links[..] {
        _ if kind == JointKind::Coupling => couplings(session),
        [only] if session.selection.len() == 1 => Vec::from_iter(to_world(kind, only)),
        [] | [_] => Vec::new(),
        [first, second] => Vec::from_iter(between(kind, first, second)),
        _ => in_chain_order(links).windows(2).filter_map(|pair| along_chain(kind, pair[0], pair[1])).collect(),
    };
    if joints.is_empty() {
        return session.status.show_error(match kind {
            JointKind::Pulley => PULLEY_USAGE,
            JointKind::Coupling => COUPLING_USAGE,
            _ => USAGE,
        });
    }
    let mut names = UniqueNames::of(&session.world);
    session.edit("Add", |edit| {
        let spawn =
            |joint| edit.spawn(&Record { name: Some(names.unique(name)), joint: Some(joint), ..Record::default() });
        Some(joints.into_iter().map(spawn).collect())
    });
    session.end_gesture();
}
