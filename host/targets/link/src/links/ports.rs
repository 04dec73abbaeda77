//! The serial ports of this computer.

use std::fmt;
use std::path::PathBuf;

use serialport::SerialPortType;

use crate::{os, printable};

/// A serial port that is present.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PortInfo {
    /// Its device file.
    pub path: PathBuf,
    /// Its USB vendor and product ids.
    pub usb_id: Option<(u16, u16)>,
    /// Its USB serial number.
    pub usb_serial: Option<String>,
    /// Its USB product name.
    pub product: Option<String>,
}

/// Lists the serial ports by path. There are none where the system cannot list them.
pub fn list_ports() -> Vec<PortInfo> {
    let clean = |text: String| printable(text.as_bytes());
    let ports = os::ports();
    let mut ports: Vec<_> = (ports.into_iter())
        .map(|port| match port.port_type {
            SerialPortType::UsbPort(usb) => PortInfo {
                path: port.port_name.into(),
                usb_id: Some((usb.vid, usb.pid)),
                usb_serial: usb.serial_number.map(clean),
                product: usb.product.map(clean),
            },
            _ => PortInfo { path: port.port_name.into(), ..PortInfo::default() },
        })
        .collect();
    ports.sort_by(|a, b| a.path.cmp(&b.path));
    ports
}

impl fmt::Display for PortInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        let details = [
            self.product.clone(),
            (self.usb_id).map(|(vendor, product)| format!("{vendor:04x}:{product:04x}")),
            (self.usb_serial.as_ref()).map(|serial| format!("serial number {serial}")),
        ];
        let details: Vec<_> = details.into_iter().flatten().collect();
        if !details.is_empty() {
            write!(f, " ({})", details.join(", "))?;
        }
        Ok(())
    }
}
