logical:
  Warehouse/Ops/Landed.Airport: Lakehouse/Landing/Tables/Raw.Airport
  Warehouse/Ops/Landed.Flight: Lakehouse/Landing/Tables/Raw.Flight
