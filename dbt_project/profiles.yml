netlift:
  target: build
  outputs:
    build:
      type: duckdb
      path: "{{ env_var('NETLIFT_BUILD_DATABASE') }}"
      # One model at a time: DuckDB itself spreads each over the cores.
      threads: 1
      # Opening the file for each model costs a quarter of a small build. netlift closes it afterwards.
      keep_open: true
      config_options:
        autoinstall_known_extensions: false
      settings:
        TimeZone: UTC
        # Beyond this, DuckDB spills to a folder beside the database.
        memory_limit: "{{ env_var('NETLIFT_MEMORY_LIMIT', '2GB') }}"
        disabled_compression_methods: fsst,dict_fsst,zstd,alp,alprd
        # DuckDB's guesses at sizes are far out after a few filters, and made it hold the larger side in
        # memory. So joins run as written: put the smaller side on the right.
        disabled_optimizers: join_order,build_side_probe_side
        # After a low guess, an asof join would compare every pair of rows.
        asof_loop_join_threshold: 0
        preserve_insertion_order: false
        enable_progress_bar: false
