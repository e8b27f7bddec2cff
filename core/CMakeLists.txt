target_sources(psilab PRIVATE base/error.c base/memory.c base/random.c)
