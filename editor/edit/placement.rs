//! Finding a place in the level for something that is added or imported.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use hecs::{Entity, World};
use topple_physics::{Collider, Filter, PhysicsSystem, Shape, Transform};

use super::session::Session;
use super::sight::{clear_distance, is_scenery};
use crate::check::hits_back_face;
use crate::draw::Drawables;
use crate::space::{Camera, Ray};

/// In metres: no ground or wall is looked for further away than this.
const MAX_DISTANCE: f32 = 2000.0;
/// The least upward component of the normal of ground that things are placed on.
const MIN_FLATNESS: f32 = 0.9;
/// The most surfaces that are looked through, one below the other.
const MAX_STOREYS: usize = 32;
/// How many places around the middle of the viewport are tried.
const MAX_TRIES: u32 = 2000;
/// In how many horizontal directions walls are looked for.
const DIRECTIONS: usize = 16;

/// What an object needs of its place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Needs {
    /// Scenery, which may stand where there is no ground.
    Space,
    /// A body, which would fall.
    Ground,
    /// Something to play, which belongs in a building and not on its roof.
    Floor,
}

/// A level, as the camera sees it.
pub(super) struct Placement<'a> {
    world: &'a World,
    physics: &'a PhysicsSystem,
    camera: Camera,
    /// The size of the object to place.
    size: Vec3,
    needs: Needs,
}

/// Rounds to the quarter-metre grid, and keeps the height.
fn on_grid(point: Vec3) -> Vec3 {
    ((point * 4.0).round() / 4.0).with_y(point.y)
}

/// They are slightly off the axes, so that no ray runs along a face of an axis-aligned mesh.
fn horizontal_directions() -> impl Iterator<Item = Vec3> {
    (0..DIRECTIONS).map(|index| Quat::from_rotation_y(0.02 + TAU * index as f32 / DIRECTIONS as f32) * Vec3::X)
}

impl<'a> Placement<'a> {
    pub fn new(session: &'a Session, size: Vec3, needs: Needs) -> Self {
        Self { world: &session.world, physics: &session.physics, camera: session.camera, size, needs }
    }

    /// Where the bottom centre of the object goes: on free, level ground as near to the middle of the viewport as there
    /// is any, and on the quarter-metre grid.
    pub fn free_position(&self, drawables: &mut Drawables) -> Vec3 {
        let aim = self.point_in_view(drawables);
        let Some(mut start) = self.ground_near(aim) else {
            let is_free = |&position: &Vec3| self.is_free(position);
            return self.spiral(aim).map(|(position, _)| position).find(is_free).unwrap_or(on_grid(aim));
        };
        if self.needs == Needs::Floor {
            start = self.floor_under_roof(start).unwrap_or(start);
        }
        let place = |(position, distance): (Vec3, f32)| {
            let max_rise = 1.0 + distance;
            let floors = self.floors_below(position + Vec3::Y * max_rise, 2.0 * max_rise);
            let nearest = floors.into_iter().min_by(|a, b| (a.y - start.y).abs().total_cmp(&(b.y - start.y).abs()))?;
            self.resting_position(nearest).filter(|&position| self.is_free(position))
        };
        self.spiral(start).find_map(place).unwrap_or(on_grid(start))
    }

    fn is_scenery(&self, collider: Entity) -> bool {
        is_scenery(self.world, self.physics, collider)
    }

    /// A point just in front of the scenery in the middle of the viewport, or else on the plane of the grid.
    fn point_in_view(&self, drawables: &mut Drawables) -> Vec3 {
        let ray = Ray { origin: self.camera.eye(), direction: self.camera.forward() };
        let is_sensor = |entity| self.world.get::<&Collider>(entity).is_ok_and(|collider| collider.sensor);
        let hit = drawables.pick_among(self.world, ray, |entity| self.is_scenery(entity) && !is_sensor(entity));
        let on_plane =
            ray.plane(Vec3::ZERO, Vec3::Y).filter(|point| point.distance(ray.origin) < self.camera.distance * 4.0);
        hit.map(|hit| hit.point - ray.direction * 2e-3).or(on_plane).unwrap_or(self.camera.focus)
    }

    /// The scenery under `point`. If there is none and the object would fall, the top of the nearest scenery.
    fn ground_near(&self, point: Vec3) -> Option<Vec3> {
        let is_scenery = |collider| self.is_scenery(collider);
        let scenery = Filter::default().matching(&is_scenery);
        if let Some(hit) = self.physics.cast_ray(point + Vec3::Y * 0.01, Vec3::NEG_Y, MAX_DISTANCE, &scenery) {
            return Some(hit.point);
        }
        if self.needs == Needs::Space {
            return None;
        }
        let nearest = self.physics.nearest(point, MAX_DISTANCE, &scenery)?;
        let bounds = self.physics.bounds(nearest.entity)?;
        // The nearest point is on the edge, so look down from a little further in.
        let inside = nearest.point.move_towards(bounds.center().with_y(nearest.point.y), 0.1);
        let top = self.physics.cast_ray(inside.with_y(bounds.max.y + 0.01), Vec3::NEG_Y, MAX_DISTANCE, &scenery);
        Some(top.unwrap_or(nearest).point)
    }

    /// Grid points outwards from `centre`, with their distances. A golden-angle spiral covers the plane evenly.
    fn spiral(&self, centre: Vec3) -> impl Iterator<Item = (Vec3, f32)> {
        let spacing = (0.25 * self.size.x.max(self.size.z)).max(0.4);
        (0..MAX_TRIES).map(move |index| {
            // The points thin out further away, so that the last are hundreds of metres from the centre.
            let thinning = 1.0 + (4.0 * index as f32 / MAX_TRIES as f32).powi(2);
            let distance = spacing * (index as f32).sqrt() * thinning;
            (on_grid(centre + Quat::from_rotation_y(2.4 * index as f32) * Vec3::X * distance), distance)
        })
    }

    /// The level surfaces of the scenery within `depth` under `top`, from the highest down.
    fn floors_below(&self, top: Vec3, depth: f32) -> Vec<Vec3> {
        let mut floors = Vec::new();
        let mut passed = Vec::new();
        let mut from = top;
        for _ in 0..MAX_STOREYS {
            let is_left = |collider| self.is_scenery(collider) && !passed.contains(&collider);
            let depth_left = depth - (top.y - from.y);
            let hit = self.physics.cast_ray(from, Vec3::NEG_Y, depth_left, &Filter::default().matching(&is_left));
            let Some(hit) = hit else { break };
            if hit.distance > 0.0 && hit.normal.y > MIN_FLATNESS {
                floors.push(top.with_y(hit.point.y));
            }
            // A triangle mesh may have more floors further down. Any other shape would be hit again from inside.
            if hit.triangle.is_none() {
                passed.push(hit.entity);
            } else {
                from.y = hit.point.y - 0.01;
            }
        }
        floors
    }

    /// The floor of the room under `surface`, if that is a roof and the camera's focus is below it.
    fn floor_under_roof(&self, surface: Vec3) -> Option<Vec3> {
        let is_scenery = |collider| self.is_scenery(collider);
        let scenery = Filter::default().matching(&is_scenery);
        let is_blocked = |point: Vec3, direction: Vec3| {
            clear_distance(self.physics, point, direction, MAX_DISTANCE, &scenery) < MAX_DISTANCE
        };
        let half_height = Vec3::Y * self.size.y / 2.0;
        if self.camera.focus.y > (surface - half_height).y || is_blocked(surface + half_height, Vec3::Y) {
            return None;
        }
        // The space under a bridge or a table is no room, since it lacks walls.
        let is_room = |floor: &Vec3| {
            let walls = horizontal_directions().filter(|&direction| is_blocked(floor + half_height, direction));
            4 * walls.count() >= 3 * DIRECTIONS && !self.is_inside_solid(floor + half_height)
        };
        self.floors_below(surface - Vec3::Y * self.size.y, MAX_DISTANCE).into_iter().find(is_room)
    }

    /// The lowest position over `floor` at which the object clears the ground. `None` at an edge or on rough ground.
    fn resting_position(&self, floor: Vec3) -> Option<Vec3> {
        let is_scenery = |collider| self.is_scenery(collider);
        let scenery = Filter::default().matching(&is_scenery);
        let max_rise = 0.01 + 0.35 * self.size.x.max(self.size.z);
        let mut height = floor.y;
        for (x, z) in [(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)] {
            let above = floor + Vec3::new(x * self.size.x, max_rise, z * self.size.z);
            match self.physics.cast_ray(above, Vec3::NEG_Y, 2.0 * max_rise, &scenery) {
                Some(hit) if hit.distance > 0.0 && hit.normal.y > MIN_FLATNESS => height = height.max(hit.point.y),
                None if self.needs == Needs::Space => {}
                _ => return None,
            }
        }
        Some(floor.with_y((height * 1e3).round() / 1e3))
    }

    /// Whether the object would overlap nothing with its bottom centre at `position`.
    fn is_free(&self, position: Vec3) -> bool {
        // The probe is a little low, so that it does not touch the ground.
        let probe = Shape::Cuboid { size: (self.size * Vec3::new(1.0, 0.9, 1.0)).max(Vec3::splat(1e-3)) };
        let centre = position + Vec3::Y * (self.size.y / 2.0).max(0.01);
        self.physics.overlap_shape(&probe, &Transform::from_position(centre), &Filter::default()).is_empty()
            && !self.is_inside_solid(centre)
    }

    /// Whether `point` is inside the scenery. An overlap query misses a solid that is made of triangles.
    fn is_inside_solid(&self, point: Vec3) -> bool {
        let physics = self.physics;
        let is_scenery = |collider| self.is_scenery(collider);
        let scenery = Filter::default().matching(&is_scenery);
        let above = physics.cast_ray_all(point + Vec3::Y * MAX_DISTANCE, Vec3::NEG_Y, MAX_DISTANCE, &scenery);
        let surrounds = |mesh: Entity| {
            let size = physics.bounds(mesh).map_or(0.0, |bounds| bounds.size().length());
            let mut directions = std::iter::once(Vec3::Y).chain(horizontal_directions());
            directions.all(|direction| hits_back_face(physics, mesh, point, direction, size))
        };
        !physics.overlap_point(point, &scenery).is_empty()
            || above.iter().any(|hit| hit.triangle.is_some() && surrounds(hit.entity))
    }
}
