models:
  - name: stg_list_prices
    description: >
      The list prices of the changed sessions' models, from genai-prices: one row for each service tier, and
      each stretch of days, hours and prompt sizes.
