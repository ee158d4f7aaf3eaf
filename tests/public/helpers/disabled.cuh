#error "this file is never compiled"
