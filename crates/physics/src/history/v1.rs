//! Reads format version 1, in which each struct is its fields in a fixed order, little-endian.
//!
//! This file is frozen. A field that a struct has gained since keeps its default.

use std::sync::Arc;

use glam::{Quat, Vec3};
use hecs::Entity;

use super::timeline::Frame;
use crate::bodies::{
    Binding, BodiesState, JointRecord, NodeState, Outcome, Packed, Pair, PairCacheState, Parts, Pose, Settings,
    SleepTimer,
};
use crate::components::character_state::{GroundAnchor, Memory, State};
use crate::components::push::Push;
use crate::components::table::Table;
use crate::config::RetiredFlag;
use crate::features::FeatureStates;
use crate::geometry::stored::MeshLibrary;
use crate::graph::GraphState;
use crate::simulation::{Change, Edit, Snapshot};
use crate::{
    BodyKind, BodyProperties, Character, CharacterHit, Collider, ColliderProperties, Contact, Decomposition, Field,
    FieldKind, Heightfield, Invalid, Joint, JointKind, Layers, LockedAxes, Mass, Mesh, Shape, SolverConfig, SolverKind,
    Transform,
};

pub(super) struct Reader<'a> {
    pub bytes: &'a [u8],
    pub meshes: &'a MeshLibrary,
    /// The memory that the file's lists may still take, so that a small file cannot claim much.
    pub room: &'a mut usize,
}

/// The error says what is wrong with the bytes.
type Read<T> = Result<T, String>;

pub(super) trait Old: Sized {
    fn get(from: &mut Reader<'_>) -> Read<Self>;
}

impl Reader<'_> {
    fn next<T: Old>(&mut self) -> Read<T> {
        T::get(self)
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Old for $type {
            fn get(from: &mut Reader<'_>) -> Read<Self> {
                let (taken, rest) = from.bytes.split_first_chunk().ok_or("a block ends too soon")?;
                from.bytes = rest;
                Ok(Self::from_le_bytes(*taken))
            }
        }
    )*};
}

/// A type that was stored as another.
macro_rules! old_as {
    ($type:ty as $other:ty: $back:expr) => {
        impl Old for $type {
            fn get(from: &mut Reader<'_>) -> Read<Self> {
                let back: fn($other) -> Option<Self> = $back;
                back(from.next()?).ok_or_else(|| concat!("it holds a bad ", stringify!($type)).to_owned())
            }
        }
    };
}

/// The fields in the order given, laid over `..rest`.
macro_rules! old_struct {
    ($type:ident { $($field:ident),* } $(..$rest:expr)?) => {
        impl Old for $type {
            #[allow(clippy::needless_update, reason = "the struct may gain fields")]
            fn get(from: &mut Reader<'_>) -> Read<Self> {
                Ok(Self { $($field: from.next()?,)* $(..$rest)? })
            }
        }
    };
}

/// A variant's number, then its fields.
macro_rules! old_enum {
    ($type:ident { $($tag:literal => $variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* $(,)? }) => {
        impl Old for $type {
            fn get(from: &mut Reader<'_>) -> Read<Self> {
                match u8::get(from)? {
                    $($tag => {
                        $($(let $item = from.next()?;)*)?
                        $($(let $field = from.next()?;)*)?
                        Ok(Self::$variant $(($($item),*))? $({ $($field),* })?)
                    })*
                    other => Err(format!("it holds an unknown kind {other} of {}", stringify!($type))),
                }
            }
        }
    };
}

numbers!(u8, u32, u64, f32);
old_as!(bool as u8: |byte| (byte < 2).then_some(byte == 1));
old_as!(Vec3 as [f32; 3]: |array| Some(Vec3::from_array(array)));
old_as!(Quat as [f32; 4]: |array| Some(Quat::from_array(array)));
old_as!(Entity as u64: Entity::from_bits);
old_as!(String as Vec<u8>: |bytes| String::from_utf8(bytes).ok());
old_as!(Arc<str> as String: |text| Some(text.into()));

impl<T: Old> Old for Option<T> {
    fn get(from: &mut Reader<'_>) -> Read<Self> {
        bool::get(from)?.then(|| from.next()).transpose()
    }
}

impl<T: Old> Old for Box<T> {
    fn get(from: &mut Reader<'_>) -> Read<Self> {
        from.next().map(Box::new)
    }
}

impl<A: Old, B: Old> Old for (A, B) {
    fn get(from: &mut Reader<'_>) -> Read<Self> {
        Ok((from.next()?, from.next()?))
    }
}

impl<T: Old, const N: usize> Old for [T; N] {
    fn get(from: &mut Reader<'_>) -> Read<Self> {
        let values: [Read<T>; N] = std::array::from_fn(|_| from.next());
        if let Some(Err(why)) = values.iter().find(|value| value.is_err()) {
            return Err(why.clone());
        }
        Ok(values.map(|value| value.unwrap_or_else(|_| unreachable!())))
    }
}

impl<T: Old> Old for Vec<T> {
    fn get(from: &mut Reader<'_>) -> Read<Self> {
        let count = u32::get(from)? as usize;
        let (size, mut items) = (count.saturating_mul(size_of::<T>()), Vec::new());
        if count > from.bytes.len() || size > *from.room || items.try_reserve_exact(count).is_err() {
            return Err(format!("it claims a list of {count} items, more than it can hold"));
        }
        *from.room -= size;
        for _ in 0..count {
            items.push(from.next()?);
        }
        Ok(items)
    }
}

impl Old for Mesh {
    fn get(from: &mut Reader<'_>) -> Read<Self> {
        let id: u64 = from.next()?;
        from.meshes.0.get(&id).cloned().ok_or_else(|| "it names a mesh that it does not hold".to_owned())
    }
}

old_struct!(Transform { position, rotation, scale });
old_as!(Packed as Transform: |transform| Some(Packed::of(transform)));
old_struct!(Pose { position, rotation });
old_struct!(Invalid { field, reason });
old_as!(Layers as u32: |bits| Some(Layers(bits)));
old_as!(LockedAxes as u8: LockedAxes::from_bits);

old_enum!(BodyKind { 0 => Dynamic, 1 => Static, 2 => Kinematic });
// An automatic mass was written as 1 kg.
old_as!(Mass as (u8, f32): |stored| match stored {
    (0, Mass::UNSPECIFIED) => Some(Mass::Auto),
    (0, kilograms) => Some(Mass::Total(kilograms)),
    (1, density) => Some(Mass::Density(density)),
    _ => None,
});
old_struct!(
    BodyProperties {
        kind,
        mass,
        velocity,
        angular_velocity,
        acceleration,
        gravity_scale,
        drag,
        angular_drag,
        max_speed,
        lock,
        can_sleep,
        ccd,
        events,
        sleeping,
        total_mass
    }..Self::blank()
);
old_enum!(Push {
    0 => Force(load, point), 1 => Impulse(load, point), 2 => Torque(load), 3 => AngularImpulse(load), 4 => Wake,
    5 => Sleep, 6 => Teleport,
});

old_as!(Decomposition as Vec<Mesh>: |hulls| Decomposition::from_hulls(hulls).ok());
old_as!(Heightfield as (Mesh, u32): |(mesh, columns)| Heightfield::from_grid(mesh, columns));
old_enum!(Shape {
    0 => MeshBox, 1 => MeshHull, 2 => Triangles, 3 => Decomposed, 4 => Cuboid { size }, 5 => Sphere { radius },
    6 => Capsule { radius, height }, 7 => Cylinder { radius, height }, 8 => Hull(points), 9 => Hulls(parts),
    10 => Heightfield(grid),
});
old_struct!(
    ColliderProperties {
        shape,
        offset,
        friction,
        static_friction,
        restitution,
        sensor,
        layers,
        collides_with,
        events,
        surface_velocity,
        one_way,
        kick
    }..Self::blank()
);
old_as!(Collider as ColliderProperties: |properties| Some(Collider::from(properties)));

old_enum!(FieldKind { 0 => Radial, 1 => Directional, 2 => Water });
old_struct!(Field { kind, strength, direction, by_force, falloff, drag, angular_drag, flow, density }..Self::blank());

old_enum!(JointKind { 0 => Fixed, 1 => Ball, 2 => Hinge, 3 => Slider, 4 => Rod, 5 => Rope, 6 => Spring });
old_struct!(
    Joint {
        kind,
        a,
        b,
        anchor,
        axis,
        anchor_a,
        anchor_b,
        length,
        stiffness,
        damping,
        limits,
        swing_limit,
        motor_speed,
        motor_force,
        break_force,
        collide,
        binding
    }..Self::blank()
);
old_struct!(Binding { frames, distance }..Self::default());
impl Old for JointRecord {
    fn get(from: &mut Reader<'_>) -> Read<Self> {
        Ok(Self { joint: from.next()?, a: from.next()?, b: from.next()?, binding: from.next()?, character_force: None })
    }
}

old_struct!(CharacterHit { entity, point, normal }..Self::blank());
old_struct!(GroundAnchor { id, serial, position, rotation });
old_struct!(
    Memory { ground, hits, crouching, anchor, position, masks, coyote, buffered, air_jumps_used }..Self::default()
);
old_struct!(State { memory });
old_struct!(
    Character {
        radius,
        height,
        crouch_height,
        step_height,
        max_slope,
        jump_speed,
        air_jumps,
        coyote_time,
        jump_buffer,
        max_fall_speed,
        gravity_scale,
        push_force,
        layers,
        collides_with,
        walk,
        crouch,
        velocity,
        jump,
        state
    }..Self::blank()
);

old_struct!(Parts { name, parent, transform, mesh, body, collider, joint, character, field }..Self::default());
old_enum!(Edit {
    0 => Name(value), 1 => Parent(value), 2 => Transform(value), 3 => Mesh(value), 4 => Body(value), 5 => Collider(value),
    6 => Joint(value), 7 => Character(value), 8 => Field(value), 9 => Push(value), 10 => Rejected(value),
});
old_enum!(Change {
    0 => Spawn { id, serial, entity }, 1 => Edit(id, edit), 2 => Despawn(id), 3 => Gravity(gravity), 4 => Flush,
});
old_struct!(Frame { changes, dt, check }..Self::default());

old_as!(RetiredFlag as bool: |_| Some(RetiredFlag));
old_enum!(SolverKind { 0 => Tgs, 1 => Pgs });
old_struct!(
    SolverConfig {
        kind,
        position_iterations,
        velocity_iterations,
        joint_iterations,
        stabilization,
        contact_offset,
        bounce_threshold,
        sleep_speed
    }..Self::default()
);
old_struct!(Settings { solver, exact, checkpoint_interval, all_events }..Self::of(&Default::default()));
old_struct!(
    Contact { a, b, body_a, body_b, point, normal, impulse }..Self::between([(Entity::DANGLING, Entity::DANGLING); 2])
);
old_struct!(Pair { ids, contact, seen });
old_struct!(PairCacheState { open, closed });
old_struct!(SleepTimer { start, seconds, lenient }..Self::new(Pose::of(&Transform::IDENTITY)));
old_struct!(
    NodeState { entity, serial, parts, world, previous, moved_at, wake_counter, lagging, sleep_timer }..Self::blank()
);

impl Old for Snapshot {
    fn get(from: &mut Reader<'_>) -> Read<Self> {
        let (settings, step, dt, gravity, next_serial) =
            (from.next()?, from.next()?, from.next()?, from.next()?, from.next()?);
        let slots: Vec<Option<NodeState>> = from.next()?;
        let end = slots.len() as u32;
        let nodes = (0..).zip(slots).filter_map(|(id, node)| Some(NodeState { id, ..node? })).collect();
        let (forces, runaways, outcome) = (from.next()?, Vec::new(), Outcome::default());
        let (surfaces, contacts, sensors) = (from.next()?, from.next()?, from.next()?);
        Ok(Self {
            bodies: BodiesState {
                settings,
                step,
                dt,
                gravity,
                next_serial,
                end,
                nodes,
                forces,
                active_problems: Vec::new(),
                graph: GraphState::default(),
                sunken: Vec::new(),
                runaways,
                outcome,
            },
            features: FeatureStates {
                surfaces,
                contacts,
                sensors: PairCacheState::into(sensors),
                ..FeatureStates::default()
            },
        })
    }
}
