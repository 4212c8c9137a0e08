# The packages that are installed when the model's code imports them. Each must have wheels.
# Where the app has its own version of one, that is used. After a change, run:
#   python start.py test -m heavy tests/agent/sandbox/test_packages.py

packages: # each with the names that it is imported by
  astropy==8.0.3: [astropy]
  biopython==1.88: [Bio]
  chess==2.0.0: [chess]
  duckdb==2.0.1: [duckdb]
  ephem==4.2.1: [ephem]
  feedparser==6.0.14: [feedparser]
  geopandas==1.2.1: [geopandas]
  geopy==2.5.0: [geopy]
  h5py==3.16.0: [h5py]
  holidays==0.111: [holidays]
  html5lib==1.1: [html5lib]
  mido==1.3.3: [mido]
  mutagen==1.48.1: [mutagen]
  nltk==3.10.4: [nltk]
  odfdo==3.27.3: [odfdo]
  pdfminer-six==20260107: [pdfminer]
  pdfplumber==0.11.11: [pdfplumber]
  periodictable==2.1.0: [periodictable]
  pint==0.25.3: [pint]
  pulp==3.3.2: [pulp]
  py7zr==1.1.4: [py7zr]
  pycountry==26.2.16: [pycountry]
  pycryptodome==4.8.0: [Crypto]
  pymupdf==2.2: [fitz, pymupdf]
  pyproj==3.7.2: [pyproj]
  pyxlsb==1.0.10: [pyxlsb]
  rapidfuzz==4.0.1: [rapidfuzz]
  rdflib==7.6.0: [rdflib]
  rdkit==2026.9.3: [rdkit]
  roman==5.2: [roman]
  scikit-image==0.26.0: [skimage]
  scikit-learn==1.9.1: [sklearn]
  seaborn==0.13.2: [seaborn]
  shapely==2.2.0: [shapely]
  soundfile==0.14.0: [soundfile]
  statsmodels==0.15.0: [statsmodels]
  unidecode==1.4.0: [unidecode]
  xarray==2026.9.0: [xarray]
  z3-solver==5.5.0.0: [z3]
  zxing-cpp==3.2.1: [zxingcpp]

dependencies: # what those need, beyond requirements.txt
  - astropy-iers-data==0.2026.12.14.0.39.43
  - backports-zstd==1.9.0
  - cloudpickle==3.1.3
  - feedparser-sgmllib==2.2.0
  - flexcache==0.3
  - flexparser==0.4
  - formulaic==1.2.2
  - geographiclib==2.1
  - imageio==2.39.0
  - inflate64==1.0.4
  - interface-meta==2.0.1
  - joblib==1.6.0
  - lazy-loader==0.6
  - multivolumefile==0.2.3
  - narwhals==2.31.0
  - patsy==1.0.3
  - platformdirs==4.16.0
  - pybcj==1.0.8
  - pycryptodomex==3.24.2
  - pyerfa==2.0.1.5
  - pymupdf-layout==2.2
  - pymupdf4llm==2.2
  - pyogrio==0.13.0
  - pyppmd==1.3.3
  - regex==2026.12.23
  - texttable==1.7.5
  - threadpoolctl==3.8.0
  - tifffile==2026.3.3
  - webencodings==0.6.1
