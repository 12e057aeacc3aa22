target_sources(lapse_command PRIVATE
    files.c
    export.c neighbours.c plan.c write_pe.c write_sts.c
    image.c import.c read_pe.c read_sts.c runs.c scanner.c)
