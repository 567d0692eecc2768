//! A whole world through hecs's serializer, in a format that names its fields and in one that does not.

use hecs::serialize::row::{self, DeserializeContext, SerializeContext};
use hecs::{EntityBuilder, EntityRef};
use serde::de::MapAccess;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize};

use crate::fixture::*;

struct Context;

macro_rules! components {
    ($($key:ident: $extra:ident,)*) => {
        components!(Transform Name Parent Unwatched Mesh RigidBody Collider Joint Ignores $($extra)*);
    };
    ($($component:ident)*) => {
        #[derive(Serialize, Deserialize)]
        enum Key {
            $($component,)*
        }

        impl SerializeContext for Context {
            fn serialize_entity<S: SerializeMap>(&mut self, entity: EntityRef<'_>, mut map: S) -> Result<S::Ok, S::Error> {
                $(row::try_serialize::<$component, _, _>(&entity, &Key::$component, &mut map)?;)*
                map.end()
            }

            fn component_count(&self, entity: EntityRef<'_>) -> Option<usize> {
                Some(0 $(+ usize::from(entity.has::<$component>()))*)
            }
        }

        impl DeserializeContext for Context {
            fn deserialize_entity<'de, M: MapAccess<'de>>(
                &mut self,
                mut map: M,
                entity: &mut EntityBuilder,
            ) -> Result<(), M::Error> {
                while let Some(key) = map.next_key()? {
                    match key {
                        $(Key::$component => _ = entity.add::<$component>(map.next_value()?),)*
                    }
                }
                Ok(())
            }
        }

        fn assert_equal(got: &World, want: &World) {
            assert_eq!(got.len(), want.len());
            for want in want {
                let got = got.entity(want.entity()).unwrap();
                $(assert_eq!(got.get::<&$component>().as_deref(), want.get::<&$component>().as_deref());)*
            }
        }
    };
}
with_extras!(components);

struct Written<'a>(&'a World);

impl Serialize for Written<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        row::serialize(self.0, &mut Context, serializer)
    }
}

#[test]
fn a_world_in_play_comes_through_json_and_postcard_and_plays_on() {
    let mut rig = Rig::floor();
    let mut terrain = hills(8.0, 0.3);
    terrain.set_holes([[3, 4]], true).unwrap();
    rig.spawn((at(30.0, 1.0, 0.0), Collider::heightfield(terrain), Unwatched));
    rig.spawn((at(-30.0, 1.0, 0.0), sheet(3.0, 2), Collider::triangles()));
    let parts = Decomposition::from_hulls(vec![boxes(&[(Vec3::ZERO, Vec3::ONE)]); 2]).unwrap();
    rig.dynamic(at(-20.0, 0.0, 0.0), Collider::hulls(parts));
    rig.spawn((at(0.0, 9.0, 0.0), cube(2.0), Field::water()));
    let bob = rig.dynamic(at(9.0, 9.0, 0.0), Collider::hull(&[Vec3::X, Vec3::Y, Vec3::Z, -Vec3::ONE]).unwrap());
    rig.spawn((Name::new("cord"), Joint::rope(bob, None, 14.0)));
    let hero = rig.spawn((at(-9.0, 0.9, 0.0), Character::default().with_mass(80.0)));
    let mut vehicle =
        Vehicle::car(1000.0, [(1.0, 1.3), (-1.0, 1.3), (1.0, -1.3), (-1.0, -1.3)].map(|(x, z)| vec3(x, 0.0, z)));
    vehicle.throttle = 1.0;
    let car = rig.spawn((at(0.0, 0.55, 0.0), cube(0.5), RigidBody::dynamic().with_mass(1000.0), vehicle));
    rig.spawn((Transform::IDENTITY, Parent(car), FollowWheel::new(1)));
    rig.run(30);
    // Calls that the next step has yet to take in.
    rig.edit::<Character>(hero).jump();
    rig.edit::<RigidBody>(bob).apply_impulse(Vec3::Z);

    let (text, bytes) = (serde_json::to_vec(&Written(&rig.world)), postcard::to_allocvec(&Written(&rig.world)));
    let (text, bytes) = (text.unwrap(), bytes.unwrap());
    let copies = [
        row::deserialize(&mut Context, &mut serde_json::Deserializer::from_slice(&text)).unwrap(),
        row::deserialize(&mut Context, &mut postcard::Deserializer::from_bytes(&bytes)).unwrap(),
    ];
    copies.iter().for_each(|copy| assert_equal(copy, &rig.world));
    rig.run(20);
    for world in copies {
        let mut copy = Rig { world, ..Rig::new() };
        copy.run(20);
        assert_eq!(copy.problems, []);
        [bob, hero, car].into_iter().for_each(|entity| near(copy.pos(entity), rig.pos(entity), 0.02));
    }
}

#[test]
fn a_field_that_is_left_out_takes_the_default_of_its_kind_and_an_unknown_one_is_an_error() {
    assert_eq!(serde_json::from_str::<Field>(r#"{ "kind": "water" }"#).unwrap(), Field::water());
    let error = serde_json::from_str::<Collider>(r#"{ "fiction": 1 }"#).unwrap_err();
    assert!(error.to_string().contains("fiction"));
}
