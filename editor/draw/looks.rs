//! How each entity looks. Drawing, picking and framing all go through this, so they agree.

use std::collections::HashSet;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec4};
use hecs::{Entity, World};
use topple_physics::{
    BodyKind, Character, Collider, Field, FieldKind, Mesh, Name, Parent, RigidBody, Shape, Transform, Vehicle,
    world_transform,
};
use topple_scene::{Color, Instance, Model, Piece};

use super::arrows::draw_field;
use super::meshes::Meshes;
use super::ragdolls::Ragdolls;
use super::vehicles;
use crate::render::{DrawList, Geometry};
use crate::space::{Bounds, Ray};

/// Keeps the editor from drawing an entity. It still collides, and shows in the tree and the overlays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hidden;

/// Draws an entity as this shape, whatever its collider is, or with none.
#[derive(Clone, Debug, PartialEq)]
pub struct Visual(pub Shape);

/// In linear RGB. Bodies that move are colourful, and the level is grey.
const DYNAMIC: [Vec3; 6] = [
    Vec3::new(0.85, 0.27, 0.07),
    Vec3::new(0.07, 0.33, 0.75),
    Vec3::new(0.88, 0.56, 0.06),
    Vec3::new(0.10, 0.50, 0.28),
    Vec3::new(0.72, 0.10, 0.13),
    Vec3::new(0.08, 0.50, 0.58),
];
const STATIC: [Vec3; 4] = [
    Vec3::new(0.20, 0.22, 0.25),
    Vec3::new(0.46, 0.42, 0.35),
    Vec3::new(0.27, 0.35, 0.47),
    Vec3::new(0.42, 0.45, 0.46),
];
const KINEMATIC: Vec3 = Vec3::new(0.40, 0.22, 0.68);
const CHARACTER: Vec3 = Vec3::new(0.90, 0.80, 0.55);
const ASLEEP: Vec3 = Vec3::new(0.06, 0.10, 0.30);
const AWAKE: Vec3 = Vec3::new(0.95, 0.40, 0.05);
const SENSOR: Vec4 = Vec4::new(0.25, 0.85, 0.35, 0.22);
const WATER: Vec4 = Vec4::new(0.05, 0.35, 0.85, 0.45);
/// With no opacity, so that only its edges are drawn.
const OUTLINE: Vec4 = Vec4::new(0.25, 0.90, 0.45, 0.0);
const FIELD: Vec4 = Vec4::new(0.65, 0.80, 0.95, 0.18);

type Seen<'a> = (Option<&'a Mesh>, Option<&'a Model>, Option<&'a Color>, Option<&'a Visual>);
type Simulated<'a> = (Option<&'a RigidBody>, Option<&'a Collider>, Option<&'a Character>, Option<&'a Field>);

struct Parts<'a> {
    transform: &'a Transform,
    parent: Option<&'a Parent>,
    mesh: Option<&'a Mesh>,
    model: Option<&'a Model>,
    color: Option<&'a Color>,
    visual: Option<&'a Visual>,
    body: Option<&'a RigidBody>,
    collider: Option<&'a Collider>,
    character: Option<&'a Character>,
    field: Option<&'a Field>,
    /// For a ragdoll's skin, what [`body_above`] gives for a child of its first body.
    ragdoll: Option<(Entity, BodyKind, bool)>,
}

struct Look<'a> {
    entity: Entity,
    geometry: &'a Arc<Geometry>,
    matrix: Affine3A,
    stretch: f32,
    tint: Vec4,
    field: Option<(&'a Field, Transform)>,
    /// The entity whose skin is drawn in its place.
    covered_by: Option<Entity>,
}

/// What a click meets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Picked {
    pub entity: Entity,
    pub point: Vec3,
}

#[derive(Default)]
pub(crate) struct Looks {
    meshes: Meshes,
    /// Out of the way while editing, and so neither drawn nor picked.
    pub hidden: HashSet<Entity>,
    /// The sleep overlay: sleeping bodies turn slate blue, and those awake orange.
    pub show_sleep: bool,
}

/// `parent`, its parent and so on. A cycle ends where the simulation's depth does.
fn ancestors<'a>(world: &'a World, parent: Option<&'a Parent>) -> impl Iterator<Item = Entity> {
    std::iter::successors(parent.map(|parent| parent.0), |&entity| Some(world.get::<&Parent>(entity).ok()?.0))
        .take(topple_physics::limits::DEPTH)
}

/// Goes by the name less a copy's number, so that a duplicate and a reopened level keep their colours.
fn color_number(world: &World, entity: Entity) -> usize {
    let Ok(name) = world.get::<&Name>(entity) else { return entity.id() as usize };
    let numbered = name.0.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok());
    let stem = numbered.map_or(&*name.0, |(stem, _)| stem);
    stem.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) as usize
}

/// What is drawn as a mesh or a visual, and the bodies that those belong to.
fn dressed(world: &World) -> HashSet<Entity> {
    let mut query = world.query::<(Entity, Option<&Parent>)>().with::<hecs::Or<&Mesh, &Visual>>().without::<&Hidden>();
    let with_body = |(entity, parent)| [Some(entity), body_above(world, parent).map(|body| body.0)];
    query.iter().flat_map(with_body).flatten().collect()
}

/// Of a mesh with no model: a glTF file gives those only to what it does not draw. The name still says so once the
/// piece has been unpacked, or placed by way of another scene.
fn is_only_a_collider(world: &World, entity: Entity, parent: Option<&Parent>) -> bool {
    let is_gltf = |above| Some(topple_scene::is_mesh_file(world.get::<&Instance>(above).ok()?.path()));
    let is_named =
        |name: hecs::Ref<Name>| name.0.as_bytes().windows(7).any(|word| word.eq_ignore_ascii_case(b"colonly"));
    (world.satisfies::<&Piece>(entity) && ancestors(world, parent).find_map(is_gltf) == Some(true))
        || world.get::<&Name>(entity).is_ok_and(is_named)
}

/// The nearest body among `parent` and its ancestors, and whether it sleeps.
fn body_above(world: &World, parent: Option<&Parent>) -> Option<(Entity, BodyKind, bool)> {
    ancestors(world, parent)
        .find_map(|entity| world.get::<&RigidBody>(entity).ok().map(|body| (entity, body.kind, body.is_sleeping())))
}

impl Parts<'_> {
    fn tint(&self, world: &World, entity: Entity, has_own_colors: bool, show_sleep: bool) -> Vec4 {
        let region = match self.field {
            Some(field) => Some(if field.kind == FieldKind::Water { WATER } else { FIELD }),
            // A pick-up is a sensor too, and one with a look of its own should be seen.
            None => {
                (self.collider.is_some_and(|collider| collider.sensor) && self.mesh.is_none() && self.visual.is_none())
                    .then_some(SENSOR)
            }
        };
        let own = self.body.map(|body| (entity, body.kind, body.is_sleeping()));
        let body = || own.or(self.ragdoll).or_else(|| body_above(world, self.parent));
        let color = match (self.color, region) {
            _ if show_sleep && let Some((_, BodyKind::Dynamic, sleeping)) = body() => {
                if sleeping {
                    ASLEEP
                } else {
                    AWAKE
                }
            }
            (Some(color), _) => color.linear().into(),
            _ if has_own_colors => Vec3::ONE,
            (_, Some(region)) => region.truncate(),
            _ if self.character.is_some() => CHARACTER,
            _ => match body() {
                Some((body, BodyKind::Dynamic, _)) => DYNAMIC[color_number(world, body) % DYNAMIC.len()],
                Some((_, BodyKind::Kinematic, _)) => KINEMATIC,
                // Neighbours differ a little, so that a wall stands out from its floor.
                _ => STATIC[color_number(world, entity) % STATIC.len()],
            },
        };
        color.extend(region.map_or(1.0, |region| region.w))
    }
}

impl Looks {
    /// `posed` may give an entity's world transform, in place of the one in `world`.
    fn each(&mut self, world: &World, posed: impl Fn(Entity) -> Option<Transform>, mut visit: impl FnMut(Look)) {
        let dressed = std::cell::LazyCell::new(|| dressed(world));
        let ragdolls = Ragdolls::of(world, &posed);
        let mut query = world.query::<(Entity, &Transform, Option<&Parent>, Seen, Simulated)>().without::<&Hidden>();
        for (entity, transform, parent, (mesh, model, color, visual), (body, collider, character, field)) in &mut query
        {
            if self.hidden.contains(&entity) {
                continue;
            }
            let skin = ragdolls.skins.get(&entity);
            let ragdoll = skin.and_then(|skin| body_above(world, Some(&Parent(skin.first?))));
            let parts =
                Parts { ragdoll, transform, parent, mesh, model, color, visual, body, collider, character, field };
            let own = || if parts.parent.is_some() { world_transform(world, entity) } else { Some(*parts.transform) };
            let Some(mut pose) = posed(entity).or_else(own) else { continue };
            let model = parts.model.filter(|model| parts.mesh.is_none_or(|mesh| mesh.id() == model.mesh().id()));
            let (own_pose, mut has_own_colors, mut is_outline) = (pose, false, false);
            let form = match (parts.visual.filter(|visual| !visual.0.needs_mesh()), model, parts.mesh, parts.character)
            {
                (Some(visual), ..) => self.meshes.shape(&visual.0),
                (_, Some(model), ..) => {
                    let bones = skin.map(|skin| (entity, &skin.bones[..]));
                    let (form, is_colored) = self.meshes.model(model, parts.color.is_none() && !self.show_sleep, bones);
                    has_own_colors = is_colored;
                    Some(form)
                }
                (_, _, Some(mesh), _) => {
                    is_outline = color.is_none() && is_only_a_collider(world, entity, parent);
                    Some(self.meshes.mesh(mesh))
                }
                (.., Some(character)) => {
                    let capsule = character.capsule(pose.scale);
                    let lean = Quat::from_rotation_arc(Vec3::Y, character.up.normalize_or(Vec3::Y));
                    pose = Transform::from_position(pose.position).with_rotation(lean);
                    self.meshes.shape(&capsule)
                }
                _ => {
                    let Some(collider) = parts.collider else { continue };
                    pose = collider.shape_transform(&pose);
                    // It stands in for a look that is there already, and would only hide that.
                    is_outline = !collider.sensor
                        && (body, color, field) == (None, None, None)
                        && ancestors(world, parent).any(|above| dressed.contains(&above));
                    self.meshes.shape(&collider.shape)
                }
            };
            let Some((geometry, size, stretch)) = form else { continue };
            let (rotation, origin) = (pose.rotation.normalize(), pose.position);
            let matrix = Affine3A::from_scale_rotation_translation(pose.scale * size, rotation, origin);
            let covered_by = ragdolls.covered.get(&entity).copied();
            if matrix.is_finite() && stretch.is_finite() {
                visit(Look {
                    entity,
                    geometry,
                    matrix,
                    stretch,
                    covered_by,
                    tint: if is_outline || covered_by.is_some() {
                        OUTLINE
                    } else {
                        parts.tint(world, entity, has_own_colors, self.show_sleep)
                    },
                    field: field.map(|field| (field, own_pose)),
                });
            }
        }
        for (entity, vehicle) in &mut world.query::<(Entity, &Vehicle)>().without::<&Hidden>() {
            let pose = posed(entity).or_else(|| world_transform(world, entity));
            let Some(pose) = pose.filter(|_| !self.hidden.contains(&entity)) else { continue };
            for (shape, place, tint) in vehicles::wheels(world, entity, vehicle, pose) {
                let Some((geometry, size, stretch)) = self.meshes.shape(&shape) else { continue };
                let matrix = place * Affine3A::from_scale(size);
                if matrix.is_finite() {
                    visit(Look { entity, geometry, matrix, stretch, tint, field: None, covered_by: None });
                }
            }
        }
    }

    /// Starts `list` over with the meshes of `world`.
    pub fn draw(
        &mut self,
        list: &mut DrawList,
        world: &World,
        posed: impl Fn(Entity) -> Option<Transform>,
        is_selected: impl Fn(Entity) -> bool,
    ) {
        list.clear();
        self.each(world, posed, |look| {
            if look.covered_by.is_some_and(|root| !is_selected(root) && !is_selected(look.entity)) {
                return;
            }
            list.add(look.geometry, look.matrix, look.stretch, look.tint, is_selected(look.entity));
            if let Some((field, pose)) = look.field {
                draw_field(&mut list.lines, field, pose, look.geometry.stretched_bounds(look.stretch), look.matrix);
            }
        });
        self.meshes.forget_unused();
    }

    /// The box around the entities that `counts`.
    pub fn bounds(&mut self, world: &World, counts: impl Fn(Entity) -> bool) -> Bounds {
        let mut bounds = Bounds::EMPTY;
        self.each(
            world,
            |_| None,
            |look| {
                if counts(look.entity) {
                    bounds = bounds.union(look.geometry.stretched_bounds(look.stretch).transformed(look.matrix));
                }
            },
        );
        bounds
    }

    /// Each entity that is drawn, with the corners of its box.
    pub fn boxes(&mut self, world: &World, mut visit: impl FnMut(Entity, [Vec3; 8])) {
        self.each(
            world,
            |_| None,
            |look| {
                let corners = look.geometry.stretched_bounds(look.stretch).corners();
                visit(look.entity, corners.map(|corner| look.matrix.transform_point3(corner)));
            },
        );
    }

    /// What to show of a whole level: a wide floor would make specks of what stands on it, so it is cut back.
    pub fn worth_seeing(&mut self, world: &World) -> Bounds {
        let all = self.bounds(world, |_| true);
        let moves = |entity| world.get::<&RigidBody>(entity).is_ok_and(|body| body.kind != BodyKind::Static);
        let bodies = self.bounds(world, |entity| moves(entity) || world.satisfies::<&Character>(entity));
        let Some((_, radius)) = bodies.sphere() else { return all };
        // Sideways just past the bodies, and down to the ground that they will fall on.
        let fall = (bodies.max.y - all.min.y).min(radius * 20.0);
        let margin = Vec3::splat((fall * 0.7 - radius * 0.5).max(radius * 0.1)).with_y(fall);
        let near = Bounds { min: all.min.max(bodies.min - margin), max: all.max.min(bodies.max + margin) };
        if all.min.distance(all.max) < 1.6 * near.min.distance(near.max) { all } else { near }
    }

    /// The nearest thing on `ray`. A body is picked through a see-through region, and through a ragdoll's skin.
    pub fn pick(&mut self, world: &World, ray: Ray) -> Option<Picked> {
        let picked = self.pick_among(world, ray, |_| true)?;
        let mut under = Vec::new();
        self.each(
            world,
            |_| None,
            |look| {
                if look.covered_by == Some(picked.entity) {
                    let Bounds { min, max } = look.geometry.stretched_bounds(look.stretch);
                    let nearest = look.matrix.inverse().transform_point3(picked.point).clamp(min, max);
                    under.push((look.matrix.transform_point3(nearest).distance(picked.point), look.entity));
                }
            },
        );
        let nearest = under.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        Some(nearest.map_or(picked, |(_, entity)| Picked { entity, ..picked }))
    }

    pub fn pick_among(&mut self, world: &World, ray: Ray, counts: impl Fn(Entity) -> bool) -> Option<Picked> {
        let mut hits = Vec::new();
        self.each(
            world,
            |_| None,
            |look| {
                let distance = look.geometry.cast(ray.transformed(look.matrix.inverse()), look.stretch);
                let distance = distance.filter(|_| look.covered_by.is_none());
                hits.extend(distance.map(|distance| (distance, look.entity, look.tint.w == 1.0)));
            },
        );
        hits.retain(|hit| counts(hit.1));
        hits.sort_by(|a, b| a.0.total_cmp(&b.0));
        let solid =
            hits.iter().find(|hit| hit.2).filter(|hit| world.satisfies::<hecs::Or<&RigidBody, &Character>>(hit.1));
        solid.or(hits.first()).map(|&(distance, entity, _)| Picked { entity, point: ray.at(distance) })
    }
}

#[cfg(test)]
impl Looks {
    pub fn tint_of(&mut self, world: &World, entity: Entity) -> Option<Vec4> {
        let mut tint = None;
        self.each(world, |_| None, |look| tint = tint.or((look.entity == entity).then_some(look.tint)));
        tint
    }
}
