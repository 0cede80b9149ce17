//! The `tokenway` program.

fn main() -> std::process::ExitCode {
    tokenway_cli::main()
}
