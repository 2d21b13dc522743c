#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    towtank_fuzz::field_set(input);
});
