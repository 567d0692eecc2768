//! How each entity is drawn. Rendering, picking and framing all use this, so they agree.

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
use super::geometry_cache::{GeometryCache, ScaledGeometry};
use super::ragdolls::Ragdolls;
use super::shading::{IslandColors, Shading};
use super::vehicles;
use crate::render::{DrawList, Geometry, Line};
use crate::space::{Bounds, Ray};

/// A component that keeps the editor from drawing an entity. The entity still collides, and appears in the tree and the
/// overlays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hidden;

/// A component that makes the editor draw an entity as this shape, whether or not it has a collider.
#[derive(Clone, Debug, PartialEq)]
pub struct Visual(pub Shape);

/// The default colours, in linear RGB. Moving bodies are colourful, and static ones are grey.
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
const CLAY: Vec3 = Vec3::new(0.50, 0.46, 0.41);
/// The colour of every static collider, in the views that show only colliders.
const STATIC_COLLIDER: Vec3 = Vec3::new(0.33, 0.35, 0.37);
const SENSOR: Vec4 = Vec4::new(0.25, 0.85, 0.35, 0.22);
const WATER: Vec4 = Vec4::new(0.05, 0.35, 0.85, 0.45);
/// Its opacity is zero, which makes the draw list show only the edges.
const OUTLINE: Vec4 = Vec4::new(0.25, 0.90, 0.45, 0.0);
const FIELD: Vec4 = Vec4::new(0.65, 0.80, 0.95, 0.18);

type VisualQuery<'a> = (Option<&'a Mesh>, Option<&'a Model>, Option<&'a Color>, Option<&'a Visual>);
type PhysicsQuery<'a> = (Option<&'a RigidBody>, Option<&'a Collider>, Option<&'a Character>, Option<&'a Field>);

/// The components that decide an entity's colour.
struct Components<'a> {
    parent: Option<&'a Parent>,
    mesh: Option<&'a Mesh>,
    color: Option<&'a Color>,
    visual: Option<&'a Visual>,
    body: Option<&'a RigidBody>,
    collider: Option<&'a Collider>,
    character: Option<&'a Character>,
    field: Option<&'a Field>,
    /// For a ragdoll's skin, the ragdoll's first body.
    ragdoll: Option<BodyState>,
}

/// The facts about a rigid body that decide the colour of its parts.
#[derive(Clone, Copy)]
struct BodyState {
    entity: Entity,
    kind: BodyKind,
    is_sleeping: bool,
}

impl BodyState {
    fn new(entity: Entity, body: &RigidBody) -> Self {
        Self { entity, kind: body.kind, is_sleeping: body.is_sleeping() }
    }
}

/// One mesh to draw, in world space.
struct Drawable<'a> {
    entity: Entity,
    geometry: &'a Arc<Geometry>,
    matrix: Affine3A,
    /// How far a capsule's two ends are moved from its centre, in radii.
    stretch: f32,
    tint: Vec4,
    field: Option<(&'a Field, Transform)>,
    /// For a ragdoll's body, the entity whose skin is drawn instead of it.
    covered_by: Option<Entity>,
}

impl Drawable<'_> {
    /// Draws the rim of its bounding box, if that is less than `min_height` high.
    fn draw_if_flat(&self, lines: &mut Vec<Line>, min_height: f32) {
        let bounds = self.geometry.stretched_bounds(self.stretch).transformed(self.matrix);
        if bounds.max.y - bounds.min.y < min_height {
            let corners = bounds.corners();
            let color = self.tint.truncate().map(f32::sqrt).to_array();
            lines.extend([[0, 1], [1, 5], [5, 4], [4, 0]].map(|[a, b]| Line::new(corners[a], corners[b], color)));
        }
    }
}

/// The result of picking with a ray.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Picked {
    pub entity: Entity,
    pub point: Vec3,
}

/// Turns a world's entities into drawables, and caches their geometry.
#[derive(Default)]
pub(crate) struct Drawables {
    geometry: GeometryCache,
    /// The entities that the user has hidden. They are neither drawn nor picked.
    pub hidden: HashSet<Entity>,
    /// Whether the sleep overlay is on, which draws sleeping bodies blue and awake ones orange.
    pub show_sleep: bool,
    pub shading: Shading,
    /// It needs to be up to date only for [`Shading::CollidersByIsland`].
    pub island_colors: IslandColors,
    /// In a side view, the height of one pixel in metres. Anything flatter is drawn as a line, or it would vanish.
    pub min_height: Option<f32>,
}

/// Iterates over `parent`, its parent and so on. The simulation's depth limit ends a cycle.
fn ancestors<'a>(world: &'a World, parent: Option<&'a Parent>) -> impl Iterator<Item = Entity> {
    std::iter::successors(parent.map(|parent| parent.0), |&entity| Some(world.get::<&Parent>(entity).ok()?.0))
        .take(topple_physics::limits::DEPTH)
}

/// A hash of the entity's name without its numeric suffix, so that duplicates, pieces and reopened levels keep their
/// colours.
fn palette_index(world: &World, entity: Entity) -> usize {
    let Ok(name) = world.get::<&Name>(entity) else { return entity.id() as usize };
    let numbered = name.0.rsplit_once(['_', '/']).filter(|(_, number)| number.parse::<u32>().is_ok());
    let stem = numbered.map_or(&*name.0, |(stem, _)| stem);
    stem.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) as usize
}

/// The entities that have a mesh or a [`Visual`], and the bodies that they belong to.
fn entities_with_visuals(world: &World) -> HashSet<Entity> {
    let mut query = world.query::<(Entity, Option<&Parent>)>().with::<hecs::Or<&Mesh, &Visual>>().without::<&Hidden>();
    let with_body = |(entity, parent)| [Some(entity), owning_body(world, parent).map(|body| body.entity)];
    query.iter().flat_map(with_body).flatten().collect()
}

/// Whether a mesh that has no `Model` is collision-only geometry. A glTF instance omits the model only for such meshes.
/// Once the piece is unpacked or nested in another scene, the "colonly" in its name still tells.
fn is_only_a_collider(world: &World, entity: Entity, parent: Option<&Parent>) -> bool {
    let is_gltf = |ancestor| Some(topple_scene::is_mesh_file(world.get::<&Instance>(ancestor).ok()?.path()));
    let is_named =
        |name: hecs::Ref<Name>| name.0.as_bytes().windows(7).any(|word| word.eq_ignore_ascii_case(b"colonly"));
    (world.satisfies::<&Piece>(entity) && ancestors(world, parent).find_map(is_gltf) == Some(true))
        || world.get::<&Name>(entity).is_ok_and(is_named)
}

/// The nearest rigid body among `parent` and its ancestors.
fn owning_body(world: &World, parent: Option<&Parent>) -> Option<BodyState> {
    ancestors(world, parent)
        .find_map(|entity| world.get::<&RigidBody>(entity).ok().map(|body| BodyState::new(entity, &body)))
}

impl Components<'_> {
    /// The translucent colour of a field or a sensor.
    fn region_tint(&self, shading: Shading) -> Option<Vec4> {
        match self.field {
            Some(field) => Some(if field.kind == FieldKind::Water { WATER } else { FIELD }),
            // A sensor with its own mesh or visual, such as a pick-up, is drawn opaque.
            None => {
                let has_visual = !shading.shows_only_colliders() && (self.mesh.is_some() || self.visual.is_some());
                (self.collider.is_some_and(|collider| collider.sensor) && !has_visual).then_some(SENSOR)
            }
        }
    }

    /// The rigid body that the entity is, is the skin of, or is a part of.
    fn body(&self, world: &World, entity: Entity) -> Option<BodyState> {
        let own = self.body.map(|body| BodyState::new(entity, body));
        own.or(self.ragdoll).or_else(|| owning_body(world, self.parent))
    }

    /// The entity's colour in the views that show only colliders.
    fn collider_tint(&self, world: &World, entity: Entity, shading: Shading, islands: &IslandColors) -> Vec4 {
        let solid = || match self.body(world, entity) {
            _ if self.character.is_some() => CHARACTER,
            Some(BodyState { kind: BodyKind::Dynamic, entity: body, is_sleeping }) => match shading {
                Shading::CollidersByIsland => islands.of(body).unwrap_or(ASLEEP),
                Shading::CollidersBySleep if is_sleeping => ASLEEP,
                _ => AWAKE,
            },
            Some(BodyState { kind: BodyKind::Kinematic, .. }) => KINEMATIC,
            _ => STATIC_COLLIDER,
        };
        self.region_tint(shading).unwrap_or_else(|| solid().extend(1.0))
    }

    /// The entity's colour in linear RGB, with opacity.
    fn tint(&self, world: &World, entity: Entity, has_own_colors: bool, shading: Shading, show_sleep: bool) -> Vec4 {
        let region = self.region_tint(shading);
        let body = || self.body(world, entity);
        let color = match (self.color, region) {
            _ if show_sleep && let Some(BodyState { kind: BodyKind::Dynamic, is_sleeping, .. }) = body() => {
                if is_sleeping {
                    ASLEEP
                } else {
                    AWAKE
                }
            }
            (_, None) if shading == Shading::Clay => CLAY,
            (Some(color), _) => color.linear().into(),
            _ if has_own_colors => Vec3::ONE,
            (_, Some(region)) => region.truncate(),
            _ if self.character.is_some() => CHARACTER,
            _ => match body() {
                Some(BodyState { entity: body, kind: BodyKind::Dynamic, .. }) => {
                    DYNAMIC[palette_index(world, body) % DYNAMIC.len()]
                }
                Some(BodyState { kind: BodyKind::Kinematic, .. }) => KINEMATIC,
                // Static entities differ a little in colour, so that a wall stands out from its floor.
                _ => STATIC[palette_index(world, entity) % STATIC.len()],
            },
        };
        color.extend(region.map_or(1.0, |region| region.w))
    }
}

impl Drawables {
    /// Calls `visit` for everything that is drawn. `pose_override` can override an entity's world transform.
    fn for_each_drawable(
        &mut self,
        world: &World,
        pose_override: impl Fn(Entity) -> Option<Transform>,
        mut visit: impl FnMut(Drawable),
    ) {
        self.visit_entities(world, &pose_override, &mut visit);
        self.visit_wheels(world, &pose_override, &mut visit);
    }

    /// Like [`Self::for_each_drawable`], with the transforms as they are in `world`.
    fn for_each_unposed(&mut self, world: &World, visit: impl FnMut(Drawable)) {
        self.for_each_drawable(world, |_| None, visit);
    }

    fn visit_entities(
        &mut self,
        world: &World,
        pose_override: &impl Fn(Entity) -> Option<Transform>,
        visit: &mut impl FnMut(Drawable),
    ) {
        let entities_with_visuals = std::cell::LazyCell::new(|| entities_with_visuals(world));
        let ragdolls = Ragdolls::of(world, pose_override);
        let mut query =
            world.query::<(Entity, &Transform, Option<&Parent>, VisualQuery, PhysicsQuery, hecs::Satisfies<&Hidden>)>();
        let only_colliders = self.shading.shows_only_colliders();
        for (entity, transform, parent, (mesh, model, color, visual), (body, collider, character, field), is_hidden) in
            &mut query
        {
            if self.hidden.contains(&entity) || (is_hidden && !only_colliders) {
                continue;
            }
            let skin = ragdolls.skins.get(&entity);
            let ragdoll = skin.and_then(|skin| owning_body(world, Some(&Parent(skin.first?))));
            let components = Components { ragdoll, parent, mesh, color, visual, body, collider, character, field };
            let stored_pose = || if parent.is_some() { world_transform(world, entity) } else { Some(*transform) };
            let Some(entity_pose) = pose_override(entity).or_else(stored_pose) else { continue };

            // The entity is drawn as the first of these that it has: a visual, a model, a mesh, a character, a
            // collider.
            let mut pose = entity_pose;
            let mut has_own_colors = false;
            let mut is_outline = false;
            let scaled = if only_colliders && character.is_none() {
                let Some(collider) = collider else { continue };
                pose = collider.shape_transform(&pose);
                self.geometry.collider(&collider.shape, mesh)
            } else if let Some(Visual(shape)) = visual
                && !only_colliders
                && !shape.needs_mesh()
            {
                self.geometry.shape(shape)
            } else if let Some(model) = model
                && !only_colliders
                && mesh.is_none_or(|mesh| mesh.id() == model.mesh().id())
            {
                let bones = skin.map(|skin| (entity, &skin.bones[..]));
                let with_materials = color.is_none() && !self.show_sleep && self.shading == Shading::Materials;
                let (scaled, is_colored) = self.geometry.model(model, with_materials, bones);
                has_own_colors = is_colored;
                Some(scaled)
            } else if let Some(mesh) = mesh.filter(|_| !only_colliders) {
                is_outline = color.is_none() && is_only_a_collider(world, entity, parent);
                Some(self.geometry.mesh(mesh))
            } else if let Some(character) = character {
                let capsule = character.capsule(pose.scale);
                let tilt = Quat::from_rotation_arc(Vec3::Y, character.up.normalize_or(Vec3::Y));
                pose = Transform::from_position(pose.position).with_rotation(tilt);
                self.geometry.shape(&capsule)
            } else if let Some(collider) = collider {
                pose = collider.shape_transform(&pose);
                // A collider under an entity that has its own visuals would hide them, so it is only outlined.
                let is_covered = body.is_none()
                    && color.is_none()
                    && ancestors(world, parent).any(|ancestor| entities_with_visuals.contains(&ancestor));
                // So is the collider of a vehicle whose model is in its children.
                let is_chassis =
                    || world.satisfies::<&Vehicle>(entity) && vehicles::has_modelled_chassis(world, entity);
                is_outline = !collider.sensor && field.is_none() && (is_covered || is_chassis());
                self.geometry.shape(&collider.shape)
            } else {
                None
            };
            let Some(ScaledGeometry { geometry, scale: size, stretch }) = scaled else { continue };
            let rotation = pose.rotation.normalize();
            let origin = pose.position;
            let matrix = Affine3A::from_scale_rotation_translation(pose.scale * size, rotation, origin);
            let covered_by = ragdolls.covered.get(&entity).copied().filter(|_| !only_colliders);
            if matrix.is_finite() && stretch.is_finite() {
                let tint = if is_outline || covered_by.is_some() {
                    OUTLINE
                } else if only_colliders {
                    components.collider_tint(world, entity, self.shading, &self.island_colors)
                } else {
                    components.tint(world, entity, has_own_colors, self.shading, self.show_sleep)
                };
                let field = field.map(|field| (field, entity_pose));
                visit(Drawable { entity, geometry, matrix, stretch, tint, field, covered_by });
            }
        }
    }

    fn visit_wheels(
        &mut self,
        world: &World,
        pose_override: &impl Fn(Entity) -> Option<Transform>,
        visit: &mut impl FnMut(Drawable),
    ) {
        for (entity, vehicle) in &mut world.query::<(Entity, &Vehicle)>().without::<&Hidden>() {
            if self.hidden.contains(&entity) {
                continue;
            }
            let Some(pose) = pose_override(entity).or_else(|| world_transform(world, entity)) else { continue };
            for (shape, placement, tint) in vehicles::wheels(world, entity, vehicle, pose) {
                let Some(ScaledGeometry { geometry, scale: size, stretch }) = self.geometry.shape(&shape) else {
                    continue;
                };
                let matrix = placement * Affine3A::from_scale(size);
                if matrix.is_finite() {
                    visit(Drawable { entity, geometry, matrix, stretch, tint, field: None, covered_by: None });
                }
            }
        }
    }

    /// Clears `list` and fills it with the meshes of `world`.
    pub fn draw(
        &mut self,
        list: &mut DrawList,
        world: &World,
        pose_override: impl Fn(Entity) -> Option<Transform>,
        is_selected: impl Fn(Entity) -> bool,
    ) {
        list.clear();
        let min_height = self.min_height;
        self.for_each_drawable(world, pose_override, |drawable| {
            if drawable.covered_by.is_some_and(|root| !is_selected(root) && !is_selected(drawable.entity)) {
                return;
            }
            list.add(drawable.geometry, drawable.matrix, drawable.stretch, drawable.tint, is_selected(drawable.entity));
            if let Some(min_height) = min_height {
                drawable.draw_if_flat(&mut list.lines, min_height);
            }
            if let Some((field, pose)) = drawable.field {
                draw_field(
                    &mut list.lines,
                    field,
                    pose,
                    drawable.geometry.stretched_bounds(drawable.stretch),
                    drawable.matrix,
                );
            }
        });
        self.geometry.forget_unused();
    }

    /// The bounding box of the entities for which `includes` is true.
    pub fn bounds(&mut self, world: &World, includes: impl Fn(Entity) -> bool) -> Bounds {
        let mut bounds = Bounds::EMPTY;
        self.for_each_unposed(world, |drawable| {
            if includes(drawable.entity) {
                bounds =
                    bounds.union(drawable.geometry.stretched_bounds(drawable.stretch).transformed(drawable.matrix));
            }
        });
        bounds
    }

    /// Calls `visit` for each drawn entity, with the corners of its oriented bounding box.
    pub fn boxes(&mut self, world: &World, mut visit: impl FnMut(Entity, [Vec3; 8])) {
        self.for_each_unposed(world, |drawable| {
            let corners = drawable.geometry.stretched_bounds(drawable.stretch).corners();
            visit(drawable.entity, corners.map(|corner| drawable.matrix.transform_point3(corner)));
        });
    }

    /// The box to frame when a level opens. A wide floor would make the bodies on it tiny, so it is cropped.
    pub fn framing_bounds(&mut self, world: &World) -> Bounds {
        let all = self.bounds(world, |_| true);
        let can_move = |entity| world.get::<&RigidBody>(entity).is_ok_and(|body| body.kind != BodyKind::Static);
        let bodies = self.bounds(world, |entity| can_move(entity) || world.satisfies::<&Character>(entity));
        let Some((_, radius)) = bodies.sphere() else { return all };
        // Reach just past the bodies sideways, and down to the ground that they will fall on.
        let fall = (bodies.max.y - all.min.y).min(radius * 20.0);
        let margin = Vec3::splat((fall * 0.7 - radius * 0.5).max(radius * 0.1)).with_y(fall);
        let near = Bounds { min: all.min.max(bodies.min - margin), max: all.max.min(bodies.max + margin) };
        if all.min.distance(all.max) < 1.6 * near.min.distance(near.max) { all } else { near }
    }

    /// The nearest entity on `ray`. A body is picked through a translucent region, and through a ragdoll's skin.
    pub fn pick(&mut self, world: &World, ray: Ray) -> Option<Picked> {
        let picked = self.pick_among(world, ray, |_| true)?;
        Some(self.body_under_skin(world, picked))
    }

    /// If `picked` is a ragdoll's skin, the ragdoll's body that is nearest to that point.
    pub fn body_under_skin(&mut self, world: &World, picked: Picked) -> Picked {
        let mut covered_bodies = Vec::new();
        self.for_each_unposed(world, |drawable| {
            if drawable.covered_by == Some(picked.entity) {
                let Bounds { min, max } = drawable.geometry.stretched_bounds(drawable.stretch);
                let nearest = drawable.matrix.inverse().transform_point3(picked.point).clamp(min, max);
                covered_bodies
                    .push((drawable.matrix.transform_point3(nearest).distance(picked.point), drawable.entity));
            }
        });
        let nearest = covered_bodies.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.map_or(picked, |(_, entity)| Picked { entity, ..picked })
    }

    /// The nearest entity on `ray` for which `includes` is true. A body is picked through a translucent region.
    pub fn pick_among(&mut self, world: &World, ray: Ray, includes: impl Fn(Entity) -> bool) -> Option<Picked> {
        struct Hit {
            distance: f32,
            entity: Entity,
            is_opaque: bool,
        }
        let mut hits = Vec::new();
        self.for_each_unposed(world, |drawable| {
            let distance = drawable.geometry.cast(ray.transformed(drawable.matrix.inverse()), drawable.stretch);
            if let Some(distance) = distance
                && drawable.covered_by.is_none()
            {
                hits.push(Hit { distance, entity: drawable.entity, is_opaque: drawable.tint.w == 1.0 });
            }
        });
        hits.retain(|hit| includes(hit.entity));
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        let first_opaque = hits.iter().find(|hit| hit.is_opaque);
        let body = first_opaque.filter(|hit| world.satisfies::<hecs::Or<&RigidBody, &Character>>(hit.entity));
        body.or(hits.first()).map(|hit| Picked { entity: hit.entity, point: ray.at(hit.distance) })
    }
}

#[cfg(test)]
impl Drawables {
    pub fn tint_of(&mut self, world: &World, entity: Entity) -> Option<Vec4> {
        let mut tint = None;
        self.for_each_drawable(
            world,
            |_| None,
            |drawable| tint = tint.or((drawable.entity == entity).then_some(drawable.tint)),
        );
        tint
    }
}
