//! A quantity's canonical form is a fixed point.

#![no_main]

use spawngate_core::Quantity;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(quantity) = text.parse::<Quantity>() {
        let again: Quantity = quantity.canonical().parse().expect("the canonical form parses");
        assert_eq!(again, quantity);
        assert_eq!(quantity.minus(again), "0".parse().unwrap());
    }
});
