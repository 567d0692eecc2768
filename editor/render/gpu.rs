//! Finding a graphics adapter.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Error;

pub(crate) struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    lost: Arc<AtomicBool>,
}

impl Gpu {
    /// wgpu's settings for an instance. `WGPU_BACKEND` and its kin are obeyed.
    pub fn instance_descriptor() -> wgpu::InstanceDescriptor {
        // A debug build of a game should not need, or pay for, the Vulkan validation layers.
        let flags = wgpu::InstanceFlags::empty();
        wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() }.with_env()
    }

    pub fn new(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Self, Error> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(|_| Error::NoAdapter)?;
        let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(Error::graphics)?;
        // wgpu's default is to panic, which would take unsaved work with it.
        device.on_uncaptured_error(Arc::new(|error| tracing::warn!("graphics: {error}")));
        let lost = Arc::new(AtomicBool::new(false));
        let flag = lost.clone();
        device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::Relaxed));
        Ok(Self { adapter, device, queue, lost })
    }

    /// Fails if the device refuses any of `work`, which would otherwise be a warning and a black picture.
    pub fn checked<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let outcome = work();
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        match errors.first() {
            Some(wgpu::Error::OutOfMemory { .. }) => Err(Error::graphics("there is not enough memory for the picture")),
            Some(error) => Err(Error::graphics(error)),
            None => outcome,
        }
    }

    /// After a driver reset, everything made on this device has to be made again.
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    pub fn largest_texture(&self) -> u32 {
        self.device.limits().max_texture_dimension_2d
    }
}
