//! The web pages of the real program: in headless Chromium, and over plain HTTP.

mod access;
mod admin;
mod diagram;
mod forms;
mod games;
mod inbox;
mod live;
mod office;
mod records;
mod repair;
mod secrets;
mod site;
mod typing;
mod visitor;
mod webdriver;
