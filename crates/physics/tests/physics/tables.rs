//! Walks every component's table, so that a field or a component that is added is tested with no word here.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use topple_physics::table::{Row, Slot, Table};

use crate::fixture::*;

/// The keys from a component down to one value, through any tables within it.
type Path = Vec<&'static str>;
type Visit<'a> = &'a mut dyn FnMut(&Path, Slot<'_>);

/// Shows `visit` each value. An option that is off or a list that is empty is given a value if `opens` says so.
fn walk(table: &mut dyn Table, path: &Path, opens: &dyn Fn(&Path) -> bool, visit: Visit<'_>) {
    table.walk(&mut |row, slot| descend(slot, row, &[path, &[row.key][..]].concat(), opens, visit));
}

fn descend(slot: Slot<'_>, row: &Row, path: &Path, opens: &dyn Fn(&Path) -> bool, visit: Visit<'_>) {
    match slot {
        Slot::Table(table) => walk(table, path, opens, visit),
        Slot::Optional(option) => {
            if opens(path) {
                option.turn(true, row);
            }
            option.value().into_iter().for_each(|slot| descend(slot, row, path, opens, visit));
        }
        Slot::List(list) => {
            if list.count() == 0 && opens(path) {
                list.grow(row);
            }
            (0..list.count()).for_each(|index| descend(list.item(index), row, path, opens, visit));
        }
        value => visit(path, value),
    }
}

/// For each of its keys that `change` takes, the sample with that one changed.
fn variants<C: Table + Clone>(sample: &C, change: fn(Slot<'_>) -> bool) -> Vec<(Path, C)> {
    let mut paths = Vec::new();
    walk(&mut sample.clone(), &Path::new(), &|_| true, &mut |path, _| paths.push(path.clone()));
    paths.dedup();
    // Another kind starts from its own defaults, and is a sample itself.
    paths.retain(|path| path != &["type"]);
    let vary = |wanted: Path| {
        let (mut variant, mut changed) = (sample.clone(), false);
        walk(&mut variant, &Path::new(), &|path| wanted.starts_with(path), &mut |path, slot| {
            changed = changed || (*path == wanted && change(slot));
        });
        changed.then_some((wanted, variant))
    };
    paths.into_iter().filter_map(vary).collect()
}

fn spoil(slot: Slot<'_>) -> bool {
    match slot {
        Slot::Number(number) => *number = f32::NAN,
        Slot::Vector(vector) => vector.z = f32::NAN,
        Slot::Rotation(rotation) => *rotation = Quat::from_xyzw(0.0, f32::NAN, 0.0, 1.0),
        Slot::Range(range) => range[1] = f32::NAN,
        Slot::Freedom(freedom) => *freedom = Freedom::Limited([f32::NAN, 1.0]),
        Slot::Mass(mass) => *mass = Mass::Total(f32::NAN),
        Slot::Shape(shape) => *shape = Shape::Cone { radius: 1.0, height: f32::NAN },
        Slot::Flag(_) | Slot::Count(_) | Slot::Layers(_) | Slot::Axes(_) | Slot::Entity(_) | Slot::Choice(_) => {
            return false;
        }
        Slot::Optional(_) | Slot::Table(_) | Slot::List(_) => unreachable!(),
    }
    true
}

/// To a good value that is no default.
fn vary(slot: Slot<'_>) -> bool {
    match slot {
        Slot::Flag(flag) => *flag = !*flag,
        Slot::Count(count) => *count += 1,
        Slot::Number(number) => *number = 0.75 * *number + 0.0625,
        Slot::Vector(vector) => *vector += vec3(0.25, 0.5, 0.125),
        Slot::Rotation(rotation) => *rotation = Quat::from_xyzw(0.5, 0.5, -0.5, 0.5),
        Slot::Range(range) => *range = [-0.25, 0.5],
        Slot::Layers(layers) => *layers = Layers::layer(31),
        Slot::Axes(axes) => *axes = LockedAxes::X | LockedAxes::ROT_Z,
        Slot::Freedom(freedom) => *freedom = Freedom::Limited([-0.25, 0.5]),
        Slot::Mass(mass) => *mass = Mass::Density(7.0),
        Slot::Shape(shape) => *shape = Shape::Cone { radius: 0.5, height: 2.0 },
        Slot::Choice(choice) => choice.choose((choice.index() + 1) % choice.words().len()),
        Slot::Entity(_) => return false,
        Slot::Optional(_) | Slot::Table(_) | Slot::List(_) => unreachable!(),
    }
    true
}

/// Each value that it has, with entities by their names.
fn listing(mut component: impl Table, world: &World) -> Vec<String> {
    let mut lines = Vec::new();
    walk(&mut component, &Path::new(), &|_| false, &mut |path, slot| {
        let value: &dyn Debug = match &slot {
            Slot::Flag(value) => value,
            Slot::Count(value) => value,
            Slot::Number(value) => value,
            Slot::Vector(value) => value,
            Slot::Rotation(value) => value,
            Slot::Range(value) => value,
            Slot::Layers(value) => value,
            Slot::Axes(value) => value,
            Slot::Freedom(value) => value,
            Slot::Mass(value) => value,
            Slot::Shape(value) => value,
            Slot::Choice(choice) => &choice.index(),
            Slot::Entity(entity) => &Name::clone(&world.get::<&Name>(**entity).unwrap()),
            Slot::Optional(_) | Slot::Table(_) | Slot::List(_) => unreachable!(),
        };
        lines.push(format!("{} = {value:?}", path.join(".")));
    });
    lines
}

/// A world with a post to be joined to, and a body for the component. Each such world has the same handles.
fn stage() -> (Rig, [Entity; 2]) {
    let mut rig = Rig::floor();
    let post = rig.spawn((Name::new("post"), at(3.0, 1.0, 0.0), cube(1.0), RigidBody::dynamic()));
    let mesh = boxes(&[(Vec3::splat(-0.5), Vec3::splat(0.5))]);
    let host = rig.spawn((Name::new("host"), at(0.0, 1.0, 0.0), mesh, cube(1.0), RigidBody::dynamic()));
    (rig, [post, host])
}

trait Sample: Table + hecs::Component + Clone + Debug + PartialEq + Serialize + DeserializeOwned {}
impl<C: Table + hecs::Component + Clone + Debug + PartialEq + Serialize + DeserializeOwned> Sample for C {}

fn refuses_each_nan<C: Sample>(sample: C, validate: fn(&C) -> Result<(), Invalid>) {
    let spoilt = variants(&sample, spoil);
    assert!(!spoilt.is_empty());
    for (path, bad) in spoilt {
        let fault = validate(&bad).expect_err(&format!("{path:?}"));
        let is_named = path.iter().any(|key| fault.field.contains(key)) || path == ["shape"];
        assert!(is_named, "{path:?}: {fault}");
        // On arrival, and in place of a good one.
        for first in [&bad, &sample] {
            let (mut rig, [_, host]) = stage();
            for component in [first, &bad] {
                rig.world.insert_one(host, component.clone()).unwrap();
                rig.run(2);
            }
            let told = rig.problems.iter().any(|problem| problem.entity == host && problem.field == fault.field);
            assert!(told, "{path:?}: {:?}", rig.problems);
            let mut places = rig.world.query::<&Transform>();
            assert!(places.iter().all(|place| place.validate().is_ok() && place.position.length() < 9.0), "{path:?}");
        }
    }
}

fn keeps_each_key<C: Sample>(sample: C, validate: fn(&C) -> Result<(), Invalid>) {
    for (path, variant) in variants(&sample, vary) {
        assert_ne!(variant, sample, "{path:?}");
        assert_eq!(validate(&variant), Ok(()), "{path:?}");
        assert_eq!(serde_json::from_str::<C>(&serde_json::to_string(&variant).unwrap()).unwrap(), variant);
        assert_eq!(postcard::from_bytes::<C>(&postcard::to_allocvec(&variant).unwrap()).unwrap(), variant);

        let ((mut rig, [_, host]), mut later) = (stage(), Rig::new());
        rig.world.insert_one(host, variant.clone()).unwrap();
        rig.sync();
        let save = Save::from_bytes(&rig.physics.save(&rig.world).to_bytes()).unwrap();
        let host = later.physics.load(&mut later.world, &save).unwrap().get(host).unwrap();
        let loaded = C::clone(&later.edit::<C>(host));
        assert_eq!(listing(loaded, &later.world), listing(variant, &rig.world), "{path:?}");
    }
}

/// Spawns a body for each key, with only that one changed, and named for it.
fn exhibit<C: Sample>(sample: C, _: fn(&C) -> Result<(), Invalid>, rig: &mut Rig) {
    let kind = listing(sample.clone(), &rig.world).into_iter().find(|line| line.starts_with("type"));
    let component = std::any::type_name::<C>().rsplit(':').next().unwrap();
    for (path, variant) in variants(&sample, vary) {
        let name = Name(format!("{component} {} {}", kind.as_deref().unwrap_or(""), path.join(".")));
        let (place, mesh) = (at(5.0 * rig.world.len() as f32, 1.0, 0.0), boxes(&[(Vec3::ZERO, Vec3::ONE)]));
        let host = rig.spawn((name, place, mesh, cube(1.0), RigidBody::dynamic()));
        rig.world.insert_one(host, variant).unwrap();
    }
}

/// `now` has all that `stored` has, and more once a table has grown.
fn agree<C: Sample>(_: C, _: fn(&C) -> Result<(), Invalid>, stored: &World, now: &World) {
    let lists = |world| -> std::collections::HashMap<String, Vec<String>> {
        let mut named = World::query::<(&Name, &C)>(world);
        named.iter().map(|(name, component)| (name.0.clone(), listing(component.clone(), world))).collect()
    };
    let now = lists(now);
    lists(stored).into_iter().for_each(|(name, listing)| assert_eq!(listing, now[&name], "{name}"));
}

macro_rules! tests {
    ($($key:ident: $extra:ident,)*) => {
        /// Calls `check` with a sample of each component, its `validate` and the further arguments.
        macro_rules! each {
            ($check:ident $more:tt) => {
                call!($check, RigidBody::dynamic(), RigidBody::validate, $more);
                call!($check, Collider::mesh_box(), Collider::validate, $more);
                for &kind in JointKind::ALL {
                    let b = (kind == JointKind::Coupling).then(|| stage().1[1]);
                    call!($check, Joint::new(kind, stage().1[0], b), Joint::validate, $more);
                }
                for &kind in FieldKind::ALL {
                    call!($check, Field::new(kind), Field::validate, $more);
                }
                $(call!($check, $extra::blank(), $extra::validate, $more);)*
            };
        }
    };
}
macro_rules! call {
    ($check:ident, $sample:expr, $validate:expr, ($($more:expr),*)) => {
        $check($sample, $validate, $($more),*)
    };
}
with_extras!(tests);

pub fn every_key() -> Rig {
    let (mut rig, _) = stage();
    each!(exhibit(&mut rig));
    rig.sync();
    rig
}

#[test]
fn a_nan_in_any_field_is_refused_by_its_name() {
    each!(refuses_each_nan());
}

#[test]
fn each_key_comes_through_serde_and_a_save() {
    each!(keeps_each_key());
}

#[test]
fn each_key_of_format_version_2_is_still_read() {
    let (mut stored, now) = (Rig::new(), every_key());
    let save = Save::from_bytes(include_bytes!("formats/version-2-keys.save")).unwrap();
    stored.physics.load(&mut stored.world, &save).unwrap();
    assert!(stored.world.len() > 200);
    each!(agree(&stored.world, &now.world));
}
