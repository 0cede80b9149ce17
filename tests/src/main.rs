//! The `tokenway` program, built here for the end-to-end tests.

fn main() -> std::process::ExitCode {
    tokenway_cli::main()
}
