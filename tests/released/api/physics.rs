//! `topple-physics`.

use glam::{Mat4, Quat, Vec2, Vec3};
use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Deref, DerefMut, Mul, Not, RangeInclusive};
use std::path::{Path, PathBuf};
use std::time::Duration;
use topple_gjk::{Distance, Hull, Penetration, Pose, Support};
use topple_physics::*;

use super::Auto;

use topple_physics::gjk as _;
use topple_physics::hecs as _;
use topple_physics::glam as _;
use topple_physics::Aabb as _;
const _: fn(&mut World, Entity) = despawn_tree;
const _: f32 = limits::COORDINATE;
const _: usize = limits::DEPTH;
const _: RangeInclusive<f32> = limits::DT;
const _: f32 = limits::FORCE;
const _: RangeInclusive<f32> = limits::MASS;
const _: RangeInclusive<f32> = limits::SCALE;
const _: f32 = limits::SPEED;
const _: fn(&World, Entity, Entity) -> Result<bool, Error> = overlap::aabb_intersect;
const _: fn(&World, Entity, Entity) -> Result<Distance, Error> = overlap::distance;
const _: fn(&World, Entity, Entity) -> Result<bool, Error> = overlap::has_intersect;
const _: fn(&World, Entity, Entity) -> Result<Option<Penetration>, Error> = overlap::penetration;
const _: fn(&World, Entity) -> Option<Transform> = world_transform;

traits!(Backend: Auto + Deserialize<'static> + Clone + Copy + Debug + Default + PartialEq + Eq + Serialize);
patterns!(Backend: Backend::PhysX, _);

traits!(BodyKind: Auto + Clone + Copy + Debug + Default + PartialEq + Eq + Hash);
patterns!(BodyKind: BodyKind::Dynamic, BodyKind::Static, BodyKind::Kinematic, _);

traits!(BodyProperties: Auto + Clone + Copy + Debug + PartialEq + Default);
fields!(BodyProperties { kind: BodyKind, mass: Mass, velocity: Vec3, angular_velocity: Vec3, acceleration: Vec3,
    gravity_scale: f32, drag: f32, angular_drag: f32, max_speed: Option<f32>, lock: LockedAxes, can_sleep: bool,
    ccd: bool, events: bool });
const _: fn(&BodyProperties) -> bool = BodyProperties::is_sleeping;
const _: fn(&BodyProperties) -> f32 = BodyProperties::total_mass;
traits!(RigidBody: From<BodyProperties>);

traits!(Character: Auto + Clone + Debug + PartialEq + Default);
fields!(Character { radius: f32, height: f32, crouch_height: f32, step_height: f32, max_slope: f32, jump_speed: f32,
    air_jumps: u32, coyote_time: f32, jump_buffer: f32, max_fall_speed: f32, gravity_scale: f32, push_force: f32,
    layers: Layers, collides_with: Layers, walk: Vec3, crouch: bool, velocity: Vec3 });
const _: fn(f32, f32) -> Character = Character::new;
const _: fn(Character, f32) -> Character = Character::with_crouch_height;
const _: fn(Character, f32) -> Character = Character::with_step_height;
const _: fn(Character, f32) -> Character = Character::with_max_slope;
const _: fn(Character, f32) -> Character = Character::with_jump_speed;
const _: fn(Character, u32) -> Character = Character::with_air_jumps;
const _: fn(Character, f32) -> Character = Character::with_coyote_time;
const _: fn(Character, f32) -> Character = Character::with_jump_buffer;
const _: fn(Character, f32) -> Character = Character::with_max_fall_speed;
const _: fn(Character, f32) -> Character = Character::with_gravity_scale;
const _: fn(Character, f32) -> Character = Character::with_push_force;
const _: fn(Character, Layers) -> Character = Character::with_layers;
const _: fn(Character, Layers) -> Character = Character::with_collides_with;
const _: fn(&mut Character) = Character::jump;
const _: fn(&Character) -> bool = Character::is_grounded;
const _: fn(&Character) -> Option<CharacterHit> = Character::ground;
const _: fn(&Character) -> &[CharacterHit] = Character::hits;
const _: fn(&Character) -> bool = Character::is_crouching;
const _: fn(&Character, Vec3) -> Shape = Character::capsule;
const _: fn(&Character) -> f32 = Character::current_height;
const _: fn(&Character) -> Result<(), Invalid> = Character::validate;

traits!(CharacterHit: Auto + Clone + Copy + Debug + PartialEq);
fields!(CharacterHit { entity: Entity, point: Vec3, normal: Vec3 });

traits!(Collider: Auto + Clone + Debug + PartialEq + Default + From<ColliderProperties> + Deref<Target =
    ColliderProperties> + DerefMut);
const _: fn(Shape) -> Collider = Collider::new;
const _: fn() -> Collider = Collider::mesh_box;
const _: fn() -> Collider = Collider::mesh_hull;
const _: fn() -> Collider = Collider::triangles;
const _: fn() -> Collider = Collider::decomposed;
const _: fn(Vec3) -> Collider = Collider::cuboid;
const _: fn(f32) -> Collider = Collider::sphere;
const _: fn(f32, f32) -> Collider = Collider::capsule;
const _: fn(f32, f32) -> Collider = Collider::cylinder;
const _: fn(&[Vec3]) -> Result<Collider, Invalid> = Collider::hull;
const _: fn(Decomposition) -> Collider = Collider::hulls;
const _: fn(Heightfield) -> Collider = Collider::heightfield;
const _: fn(Collider, Vec3) -> Collider = Collider::with_offset;
const _: fn(Collider, f32) -> Collider = Collider::with_friction;
const _: fn(Collider, f32) -> Collider = Collider::with_static_friction;
const _: fn(Collider, f32) -> Collider = Collider::with_restitution;
const _: fn(Collider, bool) -> Collider = Collider::with_sensor;
const _: fn(Collider, Layers) -> Collider = Collider::with_layers;
const _: fn(Collider, Layers) -> Collider = Collider::with_collides_with;
const _: fn(Collider, bool) -> Collider = Collider::with_events;
const _: fn(Collider, Vec3) -> Collider = Collider::with_surface_velocity;
const _: fn(Collider, bool) -> Collider = Collider::with_one_way;
const _: fn(Collider, f32) -> Collider = Collider::with_kick;
const _: fn(&Collider) -> Result<(), Invalid> = Collider::validate;

traits!(ColliderProperties: Auto + Clone + Debug + PartialEq);
fields!(ColliderProperties { shape: Shape, offset: Vec3, friction: f32, static_friction: Option<f32>,
    restitution: f32, sensor: bool, layers: Layers, collides_with: Layers, events: bool, surface_velocity: Vec3,
    one_way: bool, kick: f32 });
traits!(Collider: From<ColliderProperties>);

traits!(Contact: Auto + Clone + Copy + Debug + PartialEq);
fields!(Contact { a: Entity, b: Entity, body_a: Entity, body_b: Entity, point: Vec3, normal: Vec3, impulse: f32 });
const _: fn(&Contact, Entity) -> Option<Entity> = Contact::other;

traits!(DebugLine: Auto + Clone + Copy + Debug + PartialEq);
fields!(DebugLine { from: Vec3, to: Vec3, kind: LineKind, entity: Entity });

traits!(DebugOptions: Auto + Clone + Copy + Debug + PartialEq + Eq + Default);
fields!(DebugOptions { shapes: bool, aabbs: bool, contacts: bool, joints: bool });
const _: DebugOptions = DebugOptions::ALL;
const _: DebugOptions = DebugOptions::NONE;
const _: fn(DebugOptions, bool) -> DebugOptions = DebugOptions::with_shapes;
const _: fn(DebugOptions, bool) -> DebugOptions = DebugOptions::with_aabbs;
const _: fn(DebugOptions, bool) -> DebugOptions = DebugOptions::with_contacts;
const _: fn(DebugOptions, bool) -> DebugOptions = DebugOptions::with_joints;

traits!(Decomposition: Auto + Clone + Debug + PartialEq);
const _: fn(Vec<Mesh>) -> Result<Decomposition, Invalid> = Decomposition::from_hulls;
const _: fn(&Decomposition) -> &[Mesh] = Decomposition::hulls;
const _: fn(&Mesh) -> Decomposition = Decomposition::new;
const _: fn(&Decomposition) -> Vec<u8> = Decomposition::to_bytes;
const _: fn(&[u8]) -> Result<Decomposition, Error> = Decomposition::from_bytes;

traits!(EntityMap: Auto + Clone + Debug + Default);
const _: fn(&EntityMap, Entity) -> Option<Entity> = EntityMap::get;
fn entity_map_iter(a: &EntityMap) -> impl Iterator<Item = (Entity, Entity)> + '_ { EntityMap::iter(a) }

traits!(Error: Send + Sync + Unpin + Debug + std::error::Error + Display + From<Invalid>);
patterns!(Error: Error::Invalid { .. }, Error::Config { .. }, Error::Io { .. }, Error::Format { .. },
    Error::NotInHistory { .. }, Error::Entity { .. }, Error::Backend { .. }, _);
const _: fn(Invalid) -> Error = Error::Invalid;
const _: fn(Error) -> Option<(Option<PathBuf>, Option<usize>, String,)> = |it| match it { Error::Config { path, line,
    message, .. } => Some((path, line, message,)), _ => None };
const _: fn(Error) -> Option<(PathBuf, std::io::Error,)> = |it| match it { Error::Io { path, error,
    .. } => Some((path, error,)), _ => None };
const _: fn(Error) -> Option<(Option<PathBuf>, String,)> = |it| match it { Error::Format { path, message,
    .. } => Some((path, message,)), _ => None };
const _: fn(Error) -> Option<(u64, RangeInclusive<u64>,)> = |it| match it { Error::NotInHistory { step, held,
    .. } => Some((step, held,)), _ => None };
const _: fn(Error) -> Option<(Entity, String,)> = |it| match it { Error::Entity { entity, message,
    .. } => Some((entity, message,)), _ => None };
const _: fn(Error) -> Option<(String,)> = |it| match it { Error::Backend { message, .. } => Some((message,)),
    _ => None };

traits!(Event: Auto + Clone + Copy + Debug + PartialEq);
patterns!(Event: Event::ContactBegin { .. }, Event::ContactEnd { .. }, Event::SensorBegin { .. },
    Event::SensorEnd { .. }, Event::JointBroke { .. }, Event::Sleep { .. }, Event::Wake { .. }, _);
const _: fn(Contact) -> Event = Event::ContactBegin;
const _: fn(Contact) -> Event = Event::ContactEnd;
const _: fn(Event) -> Option<(Entity, Entity, Entity,)> = |it| match it { Event::SensorBegin { sensor, other, body,
    .. } => Some((sensor, other, body,)), _ => None };
const _: fn(Event) -> Option<(Entity, Entity, Entity,)> = |it| match it { Event::SensorEnd { sensor, other, body,
    .. } => Some((sensor, other, body,)), _ => None };
const _: fn(Event) -> Option<(Entity, Entity, Option<Entity>,)> = |it| match it { Event::JointBroke { joint, a, b,
    .. } => Some((joint, a, b,)), _ => None };
const _: fn(Entity) -> Event = Event::Sleep;
const _: fn(Entity) -> Event = Event::Wake;

traits!(Explanation: Auto + Clone + Debug + PartialEq + Display);
fields!(Explanation { reason: Reason, collides: bool, gap: Option<f32> });

traits!(Field: Auto + Clone + Copy + Debug + PartialEq);
fields!(Field { kind: FieldKind, strength: f32, direction: Vec3, by_force: bool, falloff: Option<f32>, drag: f32,
    angular_drag: f32, flow: Vec3, density: f32 });
const _: fn(FieldKind) -> Field = Field::new;
const _: fn(f32) -> Field = Field::radial;
const _: fn(Vec3, f32) -> Field = Field::directional;
const _: fn() -> Field = Field::water;
const _: fn(Field, f32) -> Field = Field::with_strength;
const _: fn(Field, Vec3) -> Field = Field::with_direction;
const _: fn(Field, bool) -> Field = Field::with_by_force;
const _: fn(Field, f32) -> Field = Field::with_falloff;
const _: fn(Field, f32) -> Field = Field::with_drag;
const _: fn(Field, f32) -> Field = Field::with_angular_drag;
const _: fn(Field, Vec3) -> Field = Field::with_flow;
const _: fn(Field, f32) -> Field = Field::with_density;
const _: fn(&Field) -> Result<(), Invalid> = Field::validate;

traits!(FieldKind: Auto + Clone + Copy + Debug + PartialEq + Eq + Hash);
patterns!(FieldKind: FieldKind::Radial, FieldKind::Directional, FieldKind::Water, _);

traits!(Filter<'static>: Send + Sync + Unpin + Clone + Copy + Default + Debug);
fn filter_with_layers<'a>(a: Filter<'a>, b: Layers) -> Filter<'a> { Filter::with_layers(a, b) }
fn filter_with_sensors<'a>(a: Filter<'a>, b: bool) -> Filter<'a> { Filter::with_sensors(a, b) }
fn filter_excluding<'a>(a: Filter<'a>, b: Entity) -> Filter<'a> { Filter::excluding(a, b) }
fn filter_excluding_all<'a>(a: Filter<'a>, b: &'a [Entity]) -> Filter<'a> { Filter::excluding_all(a, b) }
fn filter_matching<'a>(a: Filter<'a>, b: &'a (dyn Fn(Entity) -> bool + Sync)) -> Filter<'a> { Filter::matching(a, b) }

traits!(FixedClock: Auto + Clone + Debug + Default);
const _: fn(f32) -> Result<FixedClock, Invalid> = FixedClock::new;
const _: fn(FixedClock, u32) -> FixedClock = FixedClock::with_max_steps;
const _: fn(&FixedClock) -> f32 = FixedClock::dt;
const _: fn(&mut FixedClock, Duration) -> u32 = FixedClock::advance;
const _: fn(&FixedClock) -> f32 = FixedClock::alpha;

traits!(Heightfield: Auto + Clone + Debug + PartialEq);
const _: fn(&[f32], usize, Vec2) -> Result<Heightfield, Invalid> = Heightfield::new;
fn heightfield_heights(a: &Heightfield) -> impl ExactSizeIterator<Item = f32> + '_ { Heightfield::heights(a) }
const _: fn(&Heightfield) -> usize = Heightfield::columns;
const _: fn(&Heightfield) -> Vec2 = Heightfield::size;
const _: fn(&Heightfield) -> &Mesh = Heightfield::mesh;

traits!(Hit: Auto + Clone + Copy + Debug + PartialEq);
fields!(Hit { entity: Entity, body: Entity, distance: f32, point: Vec3, normal: Vec3, material: Material });

traits!(Intrusion: Auto + Clone + Copy + Debug + PartialEq);
fields!(Intrusion { entity: Entity, body: Entity, depth: f32, normal: Vec3 });

traits!(Invalid: Auto + Clone + Debug + PartialEq + Eq + std::error::Error + Display);
fields!(Invalid { field: String, reason: String });
traits!(Error: From<Invalid>);

traits!(Joint: Auto + Clone + Copy + Debug + PartialEq);
fields!(Joint { kind: JointKind, a: Entity, b: Option<Entity>, anchor: Option<Vec3>, axis: Vec3, anchor_a: Vec3,
    anchor_b: Vec3, length: Option<f32>, stiffness: f32, damping: f32, limits: Option<[f32; 2]>,
    swing_limit: Option<f32>, motor_speed: Option<f32>, motor_force: Option<f32>, break_force: Option<f32>,
    collide: bool });
fn joint_new(a: JointKind, b: Entity, c: impl Into<Option<Entity>>) -> Joint { Joint::new(a, b, c) }
fn joint_fixed(a: Entity, b: impl Into<Option<Entity>>) -> Joint { Joint::fixed(a, b) }
fn joint_ball(a: Entity, b: impl Into<Option<Entity>>, c: Vec3) -> Joint { Joint::ball(a, b, c) }
fn joint_hinge(a: Entity, b: impl Into<Option<Entity>>, c: Vec3, d: Vec3) -> Joint { Joint::hinge(a, b, c, d) }
fn joint_slider(a: Entity, b: impl Into<Option<Entity>>, c: Vec3) -> Joint { Joint::slider(a, b, c) }
fn joint_rod(a: Entity, b: impl Into<Option<Entity>>) -> Joint { Joint::rod(a, b) }
fn joint_rope(a: Entity, b: impl Into<Option<Entity>>, c: f32) -> Joint { Joint::rope(a, b, c) }
fn joint_spring(a: Entity, b: impl Into<Option<Entity>>, c: f32, d: f32) -> Joint { Joint::spring(a, b, c, d) }
const _: fn(Joint, Vec3) -> Joint = Joint::with_anchor;
const _: fn(Joint, Vec3) -> Joint = Joint::with_axis;
const _: fn(Joint, Vec3) -> Joint = Joint::with_anchor_a;
const _: fn(Joint, Vec3) -> Joint = Joint::with_anchor_b;
const _: fn(Joint, f32) -> Joint = Joint::with_length;
const _: fn(Joint, f32) -> Joint = Joint::with_stiffness;
const _: fn(Joint, f32) -> Joint = Joint::with_damping;
const _: fn(Joint, [f32; 2]) -> Joint = Joint::with_limits;
const _: fn(Joint, f32) -> Joint = Joint::with_swing_limit;
const _: fn(Joint, f32) -> Joint = Joint::with_motor_speed;
const _: fn(Joint, f32) -> Joint = Joint::with_motor_force;
const _: fn(Joint, f32) -> Joint = Joint::with_break_force;
const _: fn(Joint, bool) -> Joint = Joint::with_collide;
const _: fn(&mut Joint) = Joint::rebind;
const _: fn(&Joint) -> Result<(), Invalid> = Joint::validate;

traits!(JointKind: Auto + Clone + Copy + Debug + PartialEq + Eq + Hash);
patterns!(JointKind: JointKind::Fixed, JointKind::Ball, JointKind::Hinge, JointKind::Slider, JointKind::Rod,
    JointKind::Rope, JointKind::Spring, _);
const _: fn(JointKind) -> bool = JointKind::has_length;

traits!(Layers: Auto + Clone + Copy + Debug + PartialEq + Eq + Hash + FromIterator<u32> + BitOr<Output = Layers> +
    BitAnd<Output = Layers> + BitOrAssign + BitAndAssign + Default + Not<Output = Layers>);
fields!(Layers { 0: u32 });
const _: fn(u32) -> Layers = Layers;
const _: Layers = Layers::NONE;
const _: Layers = Layers::DEFAULT;
const _: Layers = Layers::ALL;
const fn layers_layer(a: u32) -> Layers { Layers::layer(a) }
const fn layers_intersects(a: Layers, b: Layers) -> bool { Layers::intersects(a, b) }
const fn layers_contains(a: Layers, b: Layers) -> bool { Layers::contains(a, b) }
const fn layers_union(a: Layers, b: Layers) -> Layers { Layers::union(a, b) }
fn layers_iter(a: Layers) -> impl Iterator<Item = u32> { Layers::iter(a) }

traits!(LineKind: Auto + Clone + Copy + Debug + PartialEq + Eq + Hash);
patterns!(LineKind: LineKind::Static, LineKind::Kinematic, LineKind::Awake, LineKind::Asleep, LineKind::Sensor,
    LineKind::Aabb, LineKind::Contact, LineKind::Joint, _);
const _: fn(LineKind) -> [f32; 3] = LineKind::color;

traits!(LockedAxes: Auto + Clone + Copy + Debug + Default + PartialEq + Eq + Hash + BitOr<Output = LockedAxes>);
const _: LockedAxes = LockedAxes::NONE;
const _: LockedAxes = LockedAxes::X;
const _: LockedAxes = LockedAxes::Y;
const _: LockedAxes = LockedAxes::Z;
const _: LockedAxes = LockedAxes::ROT_X;
const _: LockedAxes = LockedAxes::ROT_Y;
const _: LockedAxes = LockedAxes::ROT_Z;
const _: LockedAxes = LockedAxes::TRANSLATION;
const _: LockedAxes = LockedAxes::ROTATION;
const fn locked_axes_contains(a: LockedAxes, b: LockedAxes) -> bool { LockedAxes::contains(a, b) }
const _: fn(&mut LockedAxes, LockedAxes, bool) = LockedAxes::set;

traits!(Mass: Auto + Clone + Copy + Debug + PartialEq);
patterns!(Mass: Mass::Total { .. }, Mass::Density { .. }, _);
const _: fn(f32) -> Mass = Mass::Total;
const _: fn(f32) -> Mass = Mass::Density;

traits!(Material: Auto + Clone + Copy + Debug + PartialEq);
fields!(Material { friction: f32, static_friction: f32, restitution: f32 });

traits!(Mesh: Auto + Clone + PartialEq + Debug);
const _: fn(Vec<Vec3>, Vec<[u32; 3]>) -> Result<Mesh, Invalid> = Mesh::new;
const _: fn(&Mesh) -> &[Vec3] = Mesh::positions;
const _: fn(&Mesh) -> &[[u32; 3]] = Mesh::triangles;
const _: fn(&Mesh) -> topple_gjk::Aabb = Mesh::aabb;
const _: fn(&Mesh) -> u64 = Mesh::id;
const _: fn(&Mesh) -> &Hull = Mesh::hull;

traits!(Name: Auto + Clone + Debug + Default + PartialEq + Eq + Hash + Display);
fields!(Name { 0: String });
const _: fn(String) -> Name = Name;
fn name_new(a: impl Into<String>) -> Name { Name::new(a) }

traits!(Parent: Auto + Clone + Copy + Debug + PartialEq + Eq + Hash);
fields!(Parent { 0: Entity });
const _: fn(Entity) -> Parent = Parent;

traits!(PhysicsSystem<Transform>: Send + Sync + Unpin + Debug);
fn physics_system_nearest_usable<T>(a: &PhysicsSystem<T>, b: &World, c: Entity, d: Reach,
    e: &Filter<'_>) -> Option<Hit> { PhysicsSystem::<T>::nearest_usable(a, b, c, d, e) }
fn physics_system_debug_lines<T>(a: &PhysicsSystem<T>, b: DebugOptions, c: &mut Vec<DebugLine>) {
    PhysicsSystem::<T>::debug_lines(a, b, c) }
fn physics_system_explain<T>(a: &PhysicsSystem<T>, b: Entity, c: Entity) -> Explanation {
    PhysicsSystem::<T>::explain(a, b, c) }
fn physics_system_restated_joint<T>(a: &PhysicsSystem<T>, b: Entity) -> Option<Joint> {
    PhysicsSystem::<T>::restated_joint(a, b) }
fn physics_system_cast_ray<T>(a: &PhysicsSystem<T>, b: Vec3, c: Vec3, d: f32, e: &Filter<'_>) -> Option<Hit> {
    PhysicsSystem::<T>::cast_ray(a, b, c, d, e) }
fn physics_system_cast_ray_all<T>(a: &PhysicsSystem<T>, b: Vec3, c: Vec3, d: f32, e: &Filter<'_>) -> Vec<Hit> {
    PhysicsSystem::<T>::cast_ray_all(a, b, c, d, e) }
fn physics_system_cast_shape<T>(a: &PhysicsSystem<T>, b: &Shape, c: &Transform, d: Vec3, e: f32,
    f: &Filter<'_>) -> Option<Hit> { PhysicsSystem::<T>::cast_shape(a, b, c, d, e, f) }
fn physics_system_cast_shape_all<T>(a: &PhysicsSystem<T>, b: &Shape, c: &Transform, d: Vec3, e: f32,
    f: &Filter<'_>) -> Vec<Hit> { PhysicsSystem::<T>::cast_shape_all(a, b, c, d, e, f) }
fn physics_system_overlap_shape<T>(a: &PhysicsSystem<T>, b: &Shape, c: &Transform, d: &Filter<'_>) -> Vec<Entity> {
    PhysicsSystem::<T>::overlap_shape(a, b, c, d) }
fn physics_system_overlap_point<T>(a: &PhysicsSystem<T>, b: Vec3, c: &Filter<'_>) -> Vec<Entity> {
    PhysicsSystem::<T>::overlap_point(a, b, c) }
fn physics_system_nearest<T>(a: &PhysicsSystem<T>, b: Vec3, c: f32, d: &Filter<'_>) -> Option<Hit> {
    PhysicsSystem::<T>::nearest(a, b, c, d) }
fn physics_system_nearest_all<T>(a: &PhysicsSystem<T>, b: Vec3, c: f32, d: &Filter<'_>) -> Vec<Hit> {
    PhysicsSystem::<T>::nearest_all(a, b, c, d) }
fn physics_system_penetrations<T>(a: &PhysicsSystem<T>, b: Entity) -> Vec<Intrusion> {
    PhysicsSystem::<T>::penetrations(a, b) }
fn physics_system_save<T: TransformComponent>(a: &PhysicsSystem<T>, b: &World) -> Save { PhysicsSystem::<T>::save(a,
    b) }
fn physics_system_load<T: TransformComponent>(a: &mut PhysicsSystem<T>, b: &mut World, c: &Save) -> Result<EntityMap,
    Error> { PhysicsSystem::<T>::load(a, b, c) }
fn physics_system_load_mapped<T: TransformComponent>(a: &mut PhysicsSystem<T>, b: &mut World, c: &Save,
    d: impl FnMut(Entity, Option<&str>) -> Option<Entity>) -> Result<EntityMap,
    Error> { PhysicsSystem::<T>::load_mapped(a, b, c, d) }
fn physics_system_load_recording<T: TransformComponent>(a: &mut PhysicsSystem<T>, b: &mut World,
    c: &Recording) -> Result<EntityMap, Error> { PhysicsSystem::<T>::load_recording(a, b, c) }
fn physics_system_history<T: TransformComponent>(a: &PhysicsSystem<T>) -> RangeInclusive<u64> {
    PhysicsSystem::<T>::history(a) }
fn physics_system_rewind<T: TransformComponent>(a: &mut PhysicsSystem<T>, b: &mut World, c: u64) -> Result<EntityMap,
    Error> { PhysicsSystem::<T>::rewind(a, b, c) }
fn physics_system_seek<T: TransformComponent>(a: &mut PhysicsSystem<T>, b: &mut World, c: u64) -> Result<EntityMap,
    Error> { PhysicsSystem::<T>::seek(a, b, c) }
fn physics_system_diverged_at<T: TransformComponent>(a: &PhysicsSystem<T>) -> Option<u64> {
    PhysicsSystem::<T>::diverged_at(a) }
fn physics_system_record<T: TransformComponent>(a: &mut PhysicsSystem<T>, b: impl AsRef<Path>) -> Result<(), Error> {
    PhysicsSystem::<T>::record(a, b) }
fn physics_system_stop_recording<T: TransformComponent>(a: &mut PhysicsSystem<T>) -> Result<(), Error> {
    PhysicsSystem::<T>::stop_recording(a) }
fn physics_system_step_count<T>(a: &PhysicsSystem<T>) -> u64 { PhysicsSystem::<T>::step_count(a) }
fn physics_system_dt<T>(a: &PhysicsSystem<T>) -> f32 { PhysicsSystem::<T>::dt(a) }
fn physics_system_events<T>(a: &PhysicsSystem<T>) -> &[Event] { PhysicsSystem::<T>::events(a) }
fn physics_system_contacts<T>(a: &PhysicsSystem<T>) -> Vec<Contact> { PhysicsSystem::<T>::contacts(a) }
fn physics_system_problems<T>(a: &PhysicsSystem<T>) -> &[Problem] { PhysicsSystem::<T>::problems(a) }
fn physics_system_standing_problems<T>(a: &PhysicsSystem<T>) -> Vec<Problem> {
    PhysicsSystem::<T>::standing_problems(a) }
fn physics_system_name_of<T>(a: &PhysicsSystem<T>, b: Entity) -> Option<&str> { PhysicsSystem::<T>::name_of(a, b) }
fn physics_system_state_hash<T>(a: &PhysicsSystem<T>) -> u64 { PhysicsSystem::<T>::state_hash(a) }
fn physics_system_interpolated<T>(a: &PhysicsSystem<T>, b: Entity, c: f32) -> Option<Transform> {
    PhysicsSystem::<T>::interpolated(a, b, c) }
fn physics_system_velocity<T>(a: &PhysicsSystem<T>, b: Entity) -> Option<Velocity> { PhysicsSystem::<T>::velocity(a,
    b) }
fn physics_system_bounds<T>(a: &PhysicsSystem<T>, b: Entity) -> Option<topple_gjk::Aabb> {
    PhysicsSystem::<T>::bounds(a, b) }
fn physics_system_center_of_mass<T>(a: &PhysicsSystem<T>, b: Entity) -> Option<Vec3> {
    PhysicsSystem::<T>::center_of_mass(a, b) }
fn physics_system_body_of<T>(a: &PhysicsSystem<T>, b: Entity) -> Option<Entity> { PhysicsSystem::<T>::body_of(a, b) }
const _: fn(PhysicsSystemConfig) -> Result<PhysicsSystem, Error> = PhysicsSystem::new;
fn physics_system_with_transform<T: TransformComponent>(a: PhysicsSystemConfig) -> Result<PhysicsSystem<T>, Error> {
    PhysicsSystem::<T>::with_transform(a) }
fn physics_system_fixed_update<T: TransformComponent>(a: &mut PhysicsSystem<T>, b: &mut World, c: f32) -> Result<(),
    Error> { PhysicsSystem::<T>::fixed_update(a, b, c) }
fn physics_system_sync<T: TransformComponent>(a: &mut PhysicsSystem<T>, b: &mut World) { PhysicsSystem::<T>::sync(a,
    b) }
fn physics_system_set_simulating<T>(a: &mut PhysicsSystem<T>, b: bool) { PhysicsSystem::<T>::set_simulating(a, b) }
fn physics_system_is_simulating<T>(a: &PhysicsSystem<T>) -> bool { PhysicsSystem::<T>::is_simulating(a) }
fn physics_system_set_gravity<T>(a: &mut PhysicsSystem<T>, b: Vec3) -> Result<(), Invalid> {
    PhysicsSystem::<T>::set_gravity(a, b) }
fn physics_system_gravity<T>(a: &PhysicsSystem<T>) -> Vec3 { PhysicsSystem::<T>::gravity(a) }
fn physics_system_mark_changed<T>(a: &mut PhysicsSystem<T>, b: Entity) { PhysicsSystem::<T>::mark_changed(a, b) }
fn physics_system_config<T>(a: &PhysicsSystem<T>) -> &PhysicsSystemConfig { PhysicsSystem::<T>::config(a) }
fn physics_system_pvd_status<T>(a: &PhysicsSystem<T>) -> PvdStatus { PhysicsSystem::<T>::pvd_status(a) }

traits!(PhysicsSystemConfig: Auto + Clone + Debug + PartialEq + Serialize + Deserialize<'static> + Default);
fields!(PhysicsSystemConfig { backend: Backend, gravity: Vec3, threads: u32, pvd_host: String, pvd_port: Option<u16>,
    pvd_timeout: u32, pvd_file: Option<PathBuf>, exact: bool, history: u32, checkpoint_interval: u32,
    all_events: bool, solver: SolverConfig });
fn physics_system_config_load(a: impl AsRef<Path>) -> Result<PhysicsSystemConfig, Error> {
    PhysicsSystemConfig::load(a) }
const _: fn(&str) -> Result<PhysicsSystemConfig, Error> = PhysicsSystemConfig::from_toml;
const _: fn(&PhysicsSystemConfig) -> Result<(), Invalid> = PhysicsSystemConfig::validate;

traits!(Problem: Auto + Clone + Debug + PartialEq + Eq + Display);
fields!(Problem { entity: Entity, name: Option<String>, field: String, reason: String });

traits!(PvdStatus: Auto + Clone + Debug + PartialEq + Eq + Display);
patterns!(PvdStatus: PvdStatus::Off, PvdStatus::Streaming, PvdStatus::Failed { .. }, _);
const _: fn(String) -> PvdStatus = PvdStatus::Failed;

traits!(Reach: Auto + Clone + Copy + Debug + PartialEq);
fields!(Reach { distance: f32, offset: Vec3, line_of_sight: Layers });
const _: fn(f32) -> Reach = Reach::new;
const _: fn(Reach, Vec3) -> Reach = Reach::with_offset;
const _: fn(Reach, Layers) -> Reach = Reach::with_line_of_sight;

traits!(Reason: Auto + Clone + Copy + Debug + PartialEq + Eq + Hash);
patterns!(Reason: Reason::NoCollider, Reason::Rejected, Reason::SameBody, Reason::Layers, Reason::Sensor,
    Reason::NeitherMoves, Reason::Joined, Reason::Apart, Reason::Touching, _);

traits!(Recording: Auto + Clone + Debug);
const _: fn(&Recording) -> RangeInclusive<u64> = Recording::steps;
const _: fn(&Recording) -> PhysicsSystemConfig = Recording::config;
const _: fn(&Recording) -> Option<String> = Recording::warning;
const _: fn(&[u8]) -> Result<Recording, Error> = Recording::from_bytes;
fn recording_read(a: impl AsRef<Path>) -> Result<Recording, Error> { Recording::read(a) }
fn recording_is_recording(a: impl AsRef<Path>) -> bool { Recording::is_recording(a) }

traits!(RigidBody: Auto + Default + From<BodyProperties> + Clone + PartialEq + Debug + Deref<Target =
    BodyProperties> + DerefMut);
const _: fn(BodyKind) -> RigidBody = RigidBody::new;
const _: fn() -> RigidBody = RigidBody::dynamic;
const _: fn() -> RigidBody = RigidBody::fixed;
const _: fn() -> RigidBody = RigidBody::kinematic;
const _: fn(RigidBody, f32) -> RigidBody = RigidBody::with_mass;
const _: fn(RigidBody, f32) -> RigidBody = RigidBody::with_density;
const _: fn(RigidBody, BodyKind) -> RigidBody = RigidBody::with_kind;
const _: fn(RigidBody, Vec3) -> RigidBody = RigidBody::with_velocity;
const _: fn(RigidBody, Vec3) -> RigidBody = RigidBody::with_angular_velocity;
const _: fn(RigidBody, Vec3) -> RigidBody = RigidBody::with_acceleration;
const _: fn(RigidBody, f32) -> RigidBody = RigidBody::with_gravity_scale;
const _: fn(RigidBody, f32) -> RigidBody = RigidBody::with_drag;
const _: fn(RigidBody, f32) -> RigidBody = RigidBody::with_angular_drag;
const _: fn(RigidBody, f32) -> RigidBody = RigidBody::with_max_speed;
const _: fn(RigidBody, LockedAxes) -> RigidBody = RigidBody::with_lock;
const _: fn(RigidBody, bool) -> RigidBody = RigidBody::with_can_sleep;
const _: fn(RigidBody, bool) -> RigidBody = RigidBody::with_ccd;
const _: fn(RigidBody, bool) -> RigidBody = RigidBody::with_events;
const _: fn(&mut RigidBody, Vec3) = RigidBody::apply_force;
const _: fn(&mut RigidBody, Vec3, Vec3) = RigidBody::apply_force_at;
const _: fn(&mut RigidBody, Vec3) = RigidBody::apply_torque;
const _: fn(&mut RigidBody, Vec3) = RigidBody::apply_impulse;
const _: fn(&mut RigidBody, Vec3, Vec3) = RigidBody::apply_impulse_at;
const _: fn(&mut RigidBody, Vec3) = RigidBody::apply_angular_impulse;
const _: fn(&mut RigidBody) = RigidBody::wake;
const _: fn(&mut RigidBody) = RigidBody::sleep;
const _: fn(&mut RigidBody) = RigidBody::teleport;
const _: fn(&RigidBody) -> Result<(), Invalid> = RigidBody::validate;

traits!(Save: Auto + Clone + Debug);
const _: fn(&Save) -> u64 = Save::step;
const _: fn(&Save) -> PhysicsSystemConfig = Save::config;
const _: fn(&Save) -> Option<String> = Save::warning;
const _: fn(&Save) -> Vec<u8> = Save::to_bytes;
const _: fn(&[u8]) -> Result<Save, Error> = Save::from_bytes;
fn save_write(a: &Save, b: impl AsRef<Path>) -> Result<(), Error> { Save::write(a, b) }
fn save_read(a: impl AsRef<Path>) -> Result<Save, Error> { Save::read(a) }

traits!(Shape: Auto + Clone + Debug + PartialEq);
patterns!(Shape: Shape::MeshBox, Shape::MeshHull, Shape::Triangles, Shape::Decomposed, Shape::Cuboid { .. },
    Shape::Sphere { .. }, Shape::Capsule { .. }, Shape::Cylinder { .. }, Shape::Hull { .. }, Shape::Hulls { .. },
    Shape::Heightfield { .. }, _);
const _: fn(Vec3) -> Shape = |size| Shape::Cuboid { size };
const _: fn(f32) -> Shape = |radius| Shape::Sphere { radius };
const _: fn(f32, f32) -> Shape = |radius, height| Shape::Capsule { radius, height };
const _: fn(f32, f32) -> Shape = |radius, height| Shape::Cylinder { radius, height };
const _: fn(Mesh) -> Shape = Shape::Hull;
const _: fn(Decomposition) -> Shape = Shape::Hulls;
const _: fn(Heightfield) -> Shape = Shape::Heightfield;
const _: fn(&Shape) -> bool = Shape::needs_mesh;
const _: fn(&Shape) -> Option<Mesh> = Shape::to_mesh;

traits!(SolverConfig: Auto + Clone + Copy + Debug + PartialEq + Serialize + Deserialize<'static> + Default);
fields!(SolverConfig { kind: SolverKind, position_iterations: u32, velocity_iterations: u32, joint_iterations: u32,
    stabilization: bool, contact_offset: f32, bounce_threshold: f32, sleep_speed: f32 });

traits!(SolverKind: Auto + Deserialize<'static> + Clone + Copy + Debug + Default + PartialEq + Eq + Serialize);
patterns!(SolverKind: SolverKind::Tgs, SolverKind::Pgs, _);

traits!(Transform: Auto + Clone + Copy + Debug + PartialEq + Mul<Output = Transform> + Default + TransformComponent);
fields!(Transform { position: Vec3, rotation: Quat, scale: Vec3 });
const _: fn(Vec3, Quat, Vec3) -> Transform = |position, rotation, scale| Transform { position, rotation, scale };
fn transform_in_world<T: TransformComponent>(a: &World, b: Entity) -> Option<Transform> { Transform::in_world::<T>(a,
    b) }
const _: Transform = Transform::IDENTITY;
const fn transform_from_position(a: Vec3) -> Transform { Transform::from_position(a) }
const fn transform_from_xyz(a: f32, b: f32, c: f32) -> Transform { Transform::from_xyz(a, b, c) }
const fn transform_with_rotation(a: Transform, b: Quat) -> Transform { Transform::with_rotation(a, b) }
const fn transform_with_scale(a: Transform, b: Vec3) -> Transform { Transform::with_scale(a, b) }
const _: fn(&Transform) -> Mat4 = Transform::to_matrix;
const _: fn(&Transform, Vec3) -> Vec3 = Transform::transform_point;
const _: fn(&Transform, &Transform) -> Transform = Transform::relative_to;
const _: fn(&Transform) -> Result<(), Invalid> = Transform::validate;

#[derive(Clone)] struct OwnTransformComponent;
impl TransformComponent for OwnTransformComponent {
    fn to_transform(&self) -> Transform { unreachable!() }
    fn from_transform(_: Transform) -> Self { unreachable!() }
}
fn transform_component_to_transform<T: TransformComponent>(a: &T) -> Transform { T::to_transform(a) }
fn transform_component_from_transform<T: TransformComponent>(a: Transform) -> T { T::from_transform(a) }
fn transform_component_set_transform<T: TransformComponent>(a: &mut T, b: Transform) { T::set_transform(a, b) }

traits!(Unwatched: Auto + Clone + Copy + Debug + Default + PartialEq + Eq);
const _: Unwatched = Unwatched;

traits!(Velocity: Auto + Clone + Copy + Debug + Default + PartialEq);
fields!(Velocity { linear: Vec3, angular: Vec3 });

traits!(overlap::Convex: Auto + Clone + Debug);
const _: fn(&World, Entity) -> Result<overlap::Convex, Error> = overlap::Convex::of;
fn overlap_convex_with_transform<T: TransformComponent>(a: &World, b: Entity) -> Result<overlap::Convex, Error> {
    overlap::Convex::with_transform::<T>(a, b) }
const _: fn(&overlap::Convex) -> &dyn Support = overlap::Convex::shape;
const _: fn(&overlap::Convex) -> &Pose = overlap::Convex::pose;
const _: fn(&overlap::Convex, &overlap::Convex) -> bool = overlap::Convex::has_intersect;
const _: fn(&overlap::Convex, &overlap::Convex) -> bool = overlap::Convex::aabb_intersect;
const _: fn(&overlap::Convex, &overlap::Convex) -> Distance = overlap::Convex::distance;
const _: fn(&overlap::Convex, &overlap::Convex) -> Option<Penetration> = overlap::Convex::penetration;
