server: python3 referee.py
files: [naps.py]
