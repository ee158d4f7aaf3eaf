// Old extensions declare `extern THCState* state` and leave it to torch to define. This cannot be in a header, because
// others define it themselves. Nothing reads through the pointer.
[[gnu::weak]] void* state = &state;
