//! Making a vehicle of an entity, on its model's own wheels if it has any.

use std::collections::HashMap;

use glam::{Affine3A, Vec3};
use hecs::{Entity, World};
use topple_physics::{
    Collider, FollowWheel, Mass, Mesh, Parent, RigidBody, Shape, Transform, Vehicle, Wheel, world_transform,
};
use topple_scene::{Model, Piece};

use super::entities::{UniqueNames, label, with_descendants};
use super::hulls::small_hull;
use super::record::Record;
use super::session::Session;
use super::undo::Edit;
use crate::space::Bounds;

/// A node is a wheel, or holds wheels, if its name has one of these.
const WHEEL_WORDS: [&str; 3] = ["wheel", "tyre", "tire"];
/// Fewer wheels than this would not hold a vehicle up.
const MIN_WHEELS: usize = 3;
/// The mass of a vehicle that had no body, for each cubic metre of its bounding box, in kilograms.
const DENSITY: f32 = 120.0;

/// The meshes that make up one wheel, such as a tyre and a rim.
struct WheelNode {
    meshes: Vec<Entity>,
    /// In the vehicle's own space.
    bounds: Bounds,
}

impl WheelNode {
    fn size(&self) -> Vec3 {
        self.bounds.max - self.bounds.min
    }
}

/// Rounds to three digits, to stay short in a file.
fn round(number: &mut f32) {
    *number = format!("{number:.2e}").parse().unwrap_or(*number);
}

fn rounded(mut car: Vehicle) -> Vehicle {
    for number in [&mut car.drive_torque, &mut car.brake_torque, &mut car.limited_slip, &mut car.air_drag] {
        round(number);
    }
    for Wheel { position, radius, width, travel, stiffness, damping, anti_roll, .. } in &mut car.wheels {
        for number in [radius, travel, stiffness, damping, anti_roll].into_iter().chain(position.as_mut()).chain(width)
        {
            round(number);
        }
    }
    car
}

/// A car that is tuned for wheels at the corners of `base`, on an entity of this `scale`. Its four wheels are centred
/// on the origin: first the two at the front, and then the two at the rear.
fn tuned_car(base: Bounds, mass: f32, scale: Vec3) -> Vehicle {
    let half = 0.5 * (base.max - base.min) * scale.abs();
    let corners = [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)];
    let mut car = Vehicle::car(mass, corners.map(|(x, z)| half * Vec3::new(x, 0.0, z)));
    for wheel in &mut car.wheels {
        wheel.position /= scale.abs();
        wheel.radius /= scale.y.abs();
        wheel.travel /= scale.y.abs();
    }
    car
}

/// A car with a wheel near each lower corner of `body`, which is in the space of an entity of this `scale`.
pub(super) fn car_for(body: Bounds, mass: f32, scale: Vec3) -> Vehicle {
    let size = body.max - body.min;
    let half = size * Vec3::new(0.5, 0.0, 0.35);
    let mut car = tuned_car(Bounds { min: -half, max: half }, mass, scale);
    for wheel in &mut car.wheels {
        wheel.position += body.center() - Vec3::Y * 0.25 * size.y;
    }
    rounded(car)
}

/// A car whose wheels rest where these nodes are. Those ahead of the middle steer.
fn car_on(nodes: &[WheelNode], mass: f32, scale: Vec3) -> Vehicle {
    let base = nodes.iter().fold(Bounds::EMPTY, |base, node| base.including(node.bounds.center()));
    let mut car = tuned_car(base, mass, scale);
    let [front, rear] = [car.wheels[0], car.wheels[2]];
    let is_front = |node: &WheelNode| node.bounds.center().z > base.center().z + 0.1 * (base.max.z - base.min.z);
    let wheel = |node: &WheelNode| {
        let mut wheel = if is_front(node) { front } else { rear };
        // The springs were tuned for two wheels at each end, which hang half their radius down at rest.
        let load = 2.0 / nodes.iter().filter(|other| is_front(other) == is_front(node)).count() as f32;
        wheel.position = node.bounds.center() + Vec3::Y * 0.5 * wheel.radius;
        wheel.radius = 0.5 * node.size().y;
        wheel.width = Some(node.size().x.max(0.1 * wheel.radius));
        wheel.stiffness *= load;
        wheel.damping *= load;
        wheel.anti_roll *= load;
        wheel
    };
    car.wheels = nodes.iter().map(wheel).collect();
    let leverage = car.wheels.iter().map(|wheel| wheel.radius).sum::<f32>() / nodes.len() as f32 / front.radius;
    for torque in [&mut car.drive_torque, &mut car.brake_torque, &mut car.limited_slip] {
        *torque *= leverage;
    }
    rounded(car)
}

/// The descendants of `root` that have a mesh, oldest first, with their transforms in the space of `root`.
fn meshes_under(world: &World, root: Entity) -> Vec<(Entity, Transform, Mesh)> {
    let origin = world_transform(world, root).unwrap_or_default();
    let placed = |entity: Entity| {
        let mesh = Mesh::clone(&*world.get::<&Mesh>(entity).ok()?);
        Some((entity, world_transform(world, entity)?.relative_to(&origin), mesh))
    };
    let descendants = with_descendants(world, &[root]).into_iter().filter(|&entity| entity != root);
    let mut meshes: Vec<_> = descendants.filter_map(placed).collect();
    meshes.sort_unstable_by_key(|(entity, ..)| entity.id());
    meshes
}

fn bounds_of(mesh: &Mesh, transform: Transform) -> Bounds {
    let bounds = Bounds { min: mesh.aabb().min, max: mesh.aabb().max };
    bounds.transformed(Affine3A::from_mat4(transform.to_matrix()))
}

/// The wheels among the descendants of `root`. It finds none unless there are enough.
fn find_wheels(world: &World, root: Entity) -> Vec<WheelNode> {
    let is_named = |entity: Entity| {
        let name = world.get::<&Piece>(entity).map_or_else(|_| label(world, entity), |piece| piece.name().to_owned());
        let name = name.to_lowercase();
        WHEEL_WORDS.iter().any(|word| name.contains(word))
    };
    let mut wheels: Vec<WheelNode> = Vec::new();
    for (entity, transform, mesh) in meshes_under(world, root) {
        let lineage = std::iter::successors(Some(entity), |&child| Some(world.get::<&Parent>(child).ok()?.0));
        if !lineage.take_while(|&node| node != root).take(topple_physics::limits::DEPTH).any(is_named) {
            continue;
        }
        let bounds = bounds_of(&mesh, transform);
        let is_same_wheel = |wheel: &&mut WheelNode| {
            wheel.bounds.center().distance(bounds.center()) < 0.5 * wheel.size().y.max(bounds.max.y - bounds.min.y)
        };
        match wheels.iter_mut().find(is_same_wheel) {
            Some(wheel) => {
                wheel.meshes.push(entity);
                wheel.bounds = wheel.bounds.union(bounds);
            }
            None => wheels.push(WheelNode { meshes: vec![entity], bounds }),
        }
    }
    // A road wheel is round about X and reaches down to the ground. A steering wheel or a spare one does not.
    wheels.retain(|wheel| (wheel.size().y - wheel.size().z).abs() < 0.2 * wheel.size().y);
    let ground = wheels.iter().map(|wheel| wheel.bounds.min.y).fold(f32::INFINITY, f32::min);
    wheels.retain(|wheel| wheel.bounds.min.y - ground < 0.25 * wheel.size().y);
    if wheels.len() < MIN_WHEELS { Vec::new() } else { wheels }
}

/// Whether `entity` can become a vehicle: it has a body, or else it has wheels and nothing under it has a body.
pub(crate) fn can_be_vehicle(world: &World, entity: Entity) -> bool {
    let has_body = |entity| world.satisfies::<&RigidBody>(entity);
    has_body(entity)
        || (!with_descendants(world, &[entity]).into_iter().any(has_body) && !find_wheels(world, entity).is_empty())
}

/// A file that one entity draws as a single mesh, spawned node by node in a world of its own.
struct SplitModel {
    world: World,
    root: Entity,
    wheels: Vec<WheelNode>,
}

impl SplitModel {
    /// `None` unless the entity's model is a whole file that has wheels.
    fn new(session: &Session, entity: Entity) -> Option<Self> {
        let model = session.world.get::<&Model>(entity).ok().filter(|model| model.node().is_none())?;
        let prefab = session.document.scene.clone().load_prefab(model.path(), None).ok()?;
        let mut world = World::new();
        let root = prefab.spawn(&mut world, "model", Transform::IDENTITY);
        let wheels = find_wheels(&world, root);
        (!wheels.is_empty()).then_some(Self { world, root, wheels })
    }

    /// Replaces the mesh of `entity` by a child for each node. Returns the wheels among those children.
    fn spawn(mut self, edit: &mut Edit, entity: Entity, names: &mut UniqueNames) -> Vec<WheelNode> {
        let prefix = label(edit.world(), entity);
        let color = Record::of(edit.world(), entity).and_then(|record| record.color);
        let mut children = HashMap::new();
        let mut chassis = Vec::new();
        for (node, transform, mesh) in meshes_under(&self.world, self.root) {
            if !self.wheels.iter().any(|wheel| wheel.meshes.contains(&node)) {
                chassis.extend(mesh.positions().iter().map(|&point| transform.transform_point(point)));
            }
            let Some(Record { model: Some(model), piece: Some(piece), .. }) = Record::of(&self.world, node) else {
                continue;
            };
            let child = Record {
                name: Some(names.unique(&format!("{prefix} {}", piece.name()))),
                transform: Some(transform),
                parent: Some(Parent(entity)),
                mesh: Some(mesh),
                model: Some(model),
                color,
                ..Record::default()
            };
            children.insert(node, edit.spawn(&child));
        }
        edit.change(entity, |record| {
            record.mesh = None;
            record.model = None;
            // A collider that was made from the whole mesh would take in the wheels, and drag on the ground.
            if let Some(collider) = record.collider.as_mut().filter(|collider| collider.shape.needs_mesh()) {
                collider.shape = small_hull(&chassis).unwrap_or(Shape::Cuboid { size: self.wheels[0].size() });
            }
        });
        for wheel in &mut self.wheels {
            wheel.meshes = wheel.meshes.iter().filter_map(|node| children.get(node).copied()).collect();
        }
        self.wheels
    }
}

/// Puts the meshes of each wheel under a new child of `vehicle` at the wheel's centre, which follows that wheel.
fn mount_wheels(edit: &mut Edit, vehicle: Entity, wheels: &[WheelNode], names: &mut UniqueNames) {
    let prefix = label(edit.world(), vehicle);
    let poses: HashMap<_, _> =
        meshes_under(edit.world(), vehicle).into_iter().map(|(entity, pose, _)| (entity, pose)).collect();
    for (index, wheel) in wheels.iter().enumerate() {
        let name = names.unique(&format!("{} hub {index}", prefix.rsplit('/').next().unwrap_or_default()));
        let hub = edit.spawn(&Record {
            name: Some(name),
            transform: Some(Transform::from_position(wheel.bounds.center())),
            parent: Some(Parent(vehicle)),
            follow_wheel: Some(FollowWheel::new(index as u32)),
            ..Record::default()
        });
        for mesh in &wheel.meshes {
            edit.change(*mesh, |record| {
                record.parent = Some(Parent(hub));
                record.transform =
                    poses.get(mesh).map(|&pose| Transform { position: pose.position - wheel.bounds.center(), ..pose });
            });
        }
        // The vehicle's own wheels take the place of these colliders.
        for part in with_descendants(edit.world(), &[hub]) {
            edit.change(part, |record| {
                record.collider = None;
                record.body = None;
            });
        }
    }
}

/// The bounds of an entity's box collider, or else of its meshes, in its own space.
fn body_bounds(world: &World, entity: Entity) -> Bounds {
    if let Ok(collider) = world.get::<&Collider>(entity)
        && let Shape::Cuboid { size } = collider.shape
    {
        return Bounds { min: collider.offset - 0.5 * size, max: collider.offset + 0.5 * size };
    }
    let own = world.get::<&Mesh>(entity).map_or(Bounds::EMPTY, |mesh| bounds_of(&mesh, Transform::IDENTITY));
    let all = meshes_under(world, entity).iter().fold(own, |all, (_, pose, mesh)| all.union(bounds_of(mesh, *pose)));
    if all.is_empty() { Bounds::around(Vec3::ZERO, 0.5) } else { all }
}

fn make_vehicle(edit: &mut Edit, entity: Entity, split: Option<SplitModel>, names: &mut UniqueNames) {
    let scale = world_transform(edit.world(), entity).unwrap_or_default().scale;
    let bounds = body_bounds(edit.world(), entity);
    let own_mass = edit.world().get::<&RigidBody>(entity).ok().map(|body| body.total_mass().max(1e-3));
    let mut mass = own_mass.unwrap_or(DENSITY * ((bounds.max - bounds.min) * scale.abs()).element_product()).max(1e-3);
    let wheels = match split {
        Some(split) => split.spawn(edit, entity, names),
        None => find_wheels(edit.world(), entity),
    };
    if wheels.is_empty() {
        return edit.change(entity, |record| record.vehicle = Some(car_for(bounds, mass, scale)));
    }
    round(&mut mass);
    mount_wheels(edit, entity, &wheels, names);
    for part in with_descendants(edit.world(), &[entity]) {
        edit.change(part, |record| {
            if let Some(collider) = record.collider.as_mut().filter(|collider| collider.shape == Shape::Triangles) {
                collider.shape = Shape::MeshHull;
            }
        });
    }
    edit.change(entity, |record| {
        // The springs are tuned for this mass, whatever the new colliders' volume is.
        record.body.get_or_insert_with(RigidBody::dynamic).mass = Mass::Total(mass);
        record.vehicle = Some(car_on(&wheels, mass, scale));
    });
}

/// Makes a vehicle of each selected entity that can be one, as one undo step.
pub(crate) fn add_vehicles(session: &mut Session) {
    let suits =
        |entity: &Entity| !session.world.satisfies::<&Vehicle>(*entity) && can_be_vehicle(&session.world, *entity);
    let entities = session.selection.iter().copied().filter(suits);
    let entities: Vec<_> = entities.map(|entity| (entity, SplitModel::new(session, entity))).collect();
    let mut names = UniqueNames::of(&session.world);
    session.edit("Add a vehicle", |edit| {
        for (entity, split) in entities {
            make_vehicle(edit, entity, split, &mut names);
        }
        None
    });
    session.end_gesture();
}
