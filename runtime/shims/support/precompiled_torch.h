// What is precompiled. It is a file of its own, since `#pragma once` means nothing in a compiler's main file.
#include "shims/torch.h"
