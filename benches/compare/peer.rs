//! Contenders that are programs of their own. `benches/peers/peer.h` is their side of the protocol.

use crate::table::{Contender, Entry};
use crate::{Options, Result};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::str::FromStr;

/// How to build one kind of peer.
pub struct Toolchain {
    name: &'static str,
    /// Ends the names of its programs.
    suffix: &'static str,
    extension: &'static str,
    compiler: &'static str,
    flags: &'static [&'static str],
}

pub const CUDA: Toolchain = Toolchain {
    name: "CUDA",
    suffix: "cuda",
    extension: "cu",
    compiler: "nvcc",
    flags: &["-O3", "-arch=native"],
};

pub const FAST_CUDA: Toolchain =
    Toolchain { flags: &["-O3", "-arch=native", "--use_fast_math"], ..CUDA };

pub const CUBLAS: Toolchain = Toolchain {
    name: "cuBLAS",
    suffix: "cublas",
    flags: &["-O3", "-arch=native", "-DBLAS", "-lcublas"],
    ..CUDA
};

pub const OPENACC: Toolchain = Toolchain {
    name: "GCC OpenACC",
    suffix: "openacc",
    extension: "c",
    compiler: "gcc",
    flags: &[
        "-O3",
        "-fopenacc",
        "-foffload=nvptx-none",
        "-foffload-options=nvptx-none=-misa=sm_80",
        "-fcf-protection=none",
        "-fno-stack-protector",
        "-lm",
    ],
};

/// Its script builds the package beside it.
pub const CUBECL: Toolchain =
    Toolchain { name: "CubeCL", suffix: "cuda", extension: "sh", compiler: "sh", flags: &[] };

impl Toolchain {
    /// Starts `<program>-<suffix>` from the `--peers` folder, or else builds it from
    /// `benches/peers/<program>.<extension>` first.
    pub fn start(&self, options: &Options, program: &str, sizes: &[usize]) -> Entry {
        self.start_with(options, program, sizes, &[])
    }

    /// The same, for a peer that reads `data` before it is ready.
    pub fn start_with(
        &self,
        options: &Options,
        program: &str,
        sizes: &[usize],
        data: &[u8],
    ) -> Entry {
        let started = self.command(options, program).and_then(|mut command| {
            let peer = Peer::start(command.args(sizes.iter().map(usize::to_string)), data)?;
            Ok(Box::new(peer) as Box<dyn Contender>)
        });
        Entry(self.name, started)
    }

    fn command(&self, options: &Options, program: &str) -> Result<Command> {
        let name = format!("{program}-{}", self.suffix);
        let Some(folder) = &options.peers else {
            let path = std::env::current_exe()?.with_file_name(name);
            self.build(program, &path)?;
            return Ok(Command::new(path));
        };
        let path = folder.join(name);
        if !path.exists() {
            std::fs::create_dir_all(folder)?;
            self.build(program, &path)?;
        }
        // A program that was built elsewhere comes with its own libgomp.
        let inherited = std::env::var_os("LD_LIBRARY_PATH");
        let inherited = inherited.iter().flat_map(std::env::split_paths);
        let libraries = std::env::join_paths([folder.clone()].into_iter().chain(inherited))?;
        let mut command = Command::new(path);
        command.env("LD_LIBRARY_PATH", libraries);
        Ok(command)
    }

    fn build(&self, program: &str, path: &Path) -> Result<()> {
        let Self { compiler, flags, extension, .. } = self;
        let source = format!("benches/peers/{program}.{extension}");
        let output = Command::new(compiler).arg(&source).args(*flags).arg("-o").arg(path).output();
        let output = output.map_err(|error| format!("cannot run {compiler}: {error}"))?;
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{compiler} cannot build {source}:\n{}", errors.trim()).into());
        }
        Ok(())
    }
}

/// A running peer, which keeps its data on the device between requests.
struct Peer {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Peer {
    fn start(command: &mut Command, data: &[u8]) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(child.stdout.take().expect("it is piped"));
        let mut peer = Self { child, replies };
        // A peer that stops reading says why.
        let _ = peer.child.stdin.as_ref().expect("it is piped").write_all(data);
        match peer.reply()? {
            reply if reply == "ready" => Ok(peer),
            reason => Err(reason.into()),
        }
    }

    fn reply(&mut self) -> Result<String> {
        let mut line = String::new();
        if self.replies.read_line(&mut line)? == 0 {
            return Err(format!("a peer stopped, with {}", self.child.wait()?).into());
        }
        Ok(line.trim().to_owned())
    }

    fn ask<T: FromStr>(&mut self, request: &str, work: &str) -> Result<T> {
        writeln!(self.child.stdin.as_ref().expect("it is piped"), "{request} {work}")?;
        let reply = self.reply()?;
        reply.parse().map_err(|_| format!("a peer failed at {work}: {reply}").into())
    }
}

impl Contender for Peer {
    fn run(&mut self, work: &str) -> Result<()> {
        self.time(work).map(drop)
    }

    fn digest(&mut self, work: &str) -> Result<u64> {
        self.ask("digest", work)
    }

    fn time(&mut self, work: &str) -> Result<f64> {
        self.ask("time", work)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // This closes its input first, which ends it.
        let _ = self.child.wait();
    }
}
