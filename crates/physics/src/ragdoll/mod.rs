//! Ragdolls that are fitted to any skinned model. Each part can be kinematic, driven by its joint, or limp.
//!
//! A [`Ragdoll`] is plain bodies and joints under one entity, so it saves, rewinds and replays as they do.
//!
//! ```
//! use topple_physics::ragdoll::{Ragdoll, RagdollDesc, Skeleton};
//! use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Transform, glam::Vec3, hecs::World};
//!
//! // A worm of three bones, each with the corners of a box for its vertices.
//! let mut skeleton = Skeleton::new();
//! for index in 0..3_usize {
//!     let bone = skeleton.add_bone(format!("ring {index}"), index.checked_sub(1), Transform::from_xyz(0.0, 0.3, 0.0));
//!     for corner in 0..8 {
//!         let [x, y, z] = [corner & 1, corner >> 1 & 1, corner >> 2].map(|bit| bit as f32);
//!         skeleton.add_vertex(Vec3::new(0.1 * x - 0.05, 0.3 * (y + 1.0 + index as f32), 0.1 * z - 0.05), [(bone, 1.0)]);
//!     }
//! }
//! let desc = RagdollDesc::fit(&skeleton, 6.0)?;
//!
//! let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
//! let mut world = World::new();
//! let root = world.spawn((Transform::IDENTITY,));
//! let rest = desc.pose(&[]);
//! let worm = Ragdoll::spawn(&mut world, root, desc, &rest)?;
//! physics.set_simulating(true);
//! physics.fixed_update(&mut world, 0.1)?;
//! assert!(worm.bone_matrices(&world, &[])[0].w_axis.y < 0.3);
//! # Ok::<(), topple_physics::Error>(())
//! ```

mod control;
mod desc;
mod fit;
mod handle;
mod joints;
mod mass;
mod pose;
mod skeleton;

pub use control::Control;
pub use desc::{Part, PartJoint, RagdollDesc};
pub use handle::Ragdoll;
pub use pose::RagdollPose;
pub use skeleton::{Bone, Skeleton};
