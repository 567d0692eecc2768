//! The stream to the PhysX Visual Debugger. A process has one, and it carries every scene, so each of these tests
//! runs itself again in a process of its own.

use std::io::Read;
use std::net::TcpListener;

use crate::fixture::*;

fn falling(config: PhysicsSystemConfig, count: u32) -> Rig {
    let mut rig = Rig::with(config);
    let balls: Vec<Entity> =
        (0..count).map(|n| rig.dynamic(at(2.0 * n as f32, 0.0, 0.0), Collider::sphere(0.5))).collect();
    rig.spawn((Joint::rod(balls[0], balls[1]),));
    rig
}

fn listening() -> (TcpListener, PhysicsSystemConfig) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, config(|config| (config.pvd_port, config.pvd_timeout) = (Some(port), 2000)))
}

fn holds(stream: &[u8], text: &str) -> bool {
    stream.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn a_viewer_gets_the_scene_and_each_step_and_a_second_system_can_connect_after() {
    alone(|| {
        let sizes = [10, 110].map(|steps| {
            let (listener, config) = listening();
            let viewer = std::thread::spawn(move || {
                let mut stream = Vec::new();
                listener.accept().unwrap().0.read_to_end(&mut stream).unwrap();
                stream
            });
            let mut rig = falling(config, 10);
            rig.run(steps);
            assert_eq!(rig.physics.pvd_status(), PvdStatus::Streaming);
            drop(rig);
            let stream = viewer.join().unwrap();
            assert!(holds(&stream, "PxRigidDynamic") && holds(&stream, "PxSphereGeometry"));
            stream.len()
        });
        // A pose is 28 bytes.
        assert!(sizes[1] > sizes[0] + 100 * 10 * 28, "{sizes:?}");
    });
}

#[test]
fn a_file_gets_the_stream_while_other_systems_run_on_other_threads() {
    alone(|| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run.pxd2");
        std::thread::scope(|scope| {
            (0..3).for_each(|_| {
                drop(scope.spawn(|| (0..10).for_each(|_| falling(config(|config| config.exact = true), 5).run(20))))
            });
            falling(config(|config| config.pvd_file = Some(path.clone())), 10).run(100);
        });
        assert!(holds(&std::fs::read(path).unwrap(), "PxRigidDynamic"));
    });
}

#[test]
fn a_viewer_that_is_missing_stalls_or_leaves_does_not_stop_the_run() {
    alone(|| {
        for (how, why) in [("missing", "no viewer"), ("stalls", "stalled"), ("leaves", "cut off")] {
            let (listener, config) = listening();
            let listener = (how != "missing").then_some(listener);
            let mut rig = falling(config, 1000);
            let _viewer = listener.map(|listener| listener.accept().unwrap().0).filter(|_| how == "stalls");
            while rig.physics.pvd_status() == PvdStatus::Streaming {
                rig.run(1);
                assert!(rig.physics.step_count() < 5000, "{how}");
            }
            assert!(matches!(rig.physics.pvd_status(), PvdStatus::Failed(reason) if reason.contains(why)), "{how}");
            let ball = rig.dynamic(at(0.0, 9.0, 9.0), cube(1.0));
            rig.run(60);
            near(rig.vel(ball).y, -G, 1e-3);
        }
    });
}

#[test]
fn a_stream_replaces_only_an_earlier_stream() {
    alone(|| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run.pxd2");
        let status = || {
            let mut rig = falling(config(|config| config.pvd_file = Some(path.clone())), 2);
            rig.run(1);
            rig.physics.pvd_status()
        };
        assert_eq!([status(), status()], [PvdStatus::Streaming, PvdStatus::Streaming]);
        std::fs::write(&path, "entity = []").unwrap();
        assert!(matches!(status(), PvdStatus::Failed(why) if why.contains("not a PVD capture")));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "entity = []");
    });
}
