password: ENC[AES256_GCM,data:fu55uzKmJcF6YXSSD1mV,iv:6hzXYJy2ZVzQC816Vky4ACVOQJn6mCzGkvnTZj/GfCE=,tag:XDFVayPVIdP7l8t5h3gCGg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAwaDhmVFpUMFJpVU9MV2hz
            VzVaQW0xUVJUN21SNnVZbUJWNEN4aTN6SVJvCnV5SzlqWWpFQ2pTWHo5aWxSUWhn
            KzB3eGxRM3VSdkovc0NKOFBaMjRFdDQKLS0tIGIyS01BdTFJeVptdHFkdDRiNkIy
            Zkd6ZW1Ba2lWdTgrT1dqNGNLM1ZPalkKuKUdVXJq1cGnrecKS2XkGFdxJw2zKMRr
            IIpflE6vRRw6SfJiOIr/HJPhJshczFwG1r1IoKGdWjJvZ7ItQqyAgg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ergcsdn7h862q7zn9vds2t888ne4tttyq39gsm8rk5cl6z0rrdlsdjaufs
    lastmodified: "2026-12-25T20:03:43Z"
    mac: ENC[AES256_GCM,data:OhgT53zs9y9h84gwvACOL/iKYpZxo9GkmRDG6g5qs4XdUfht6oMkZSKoR0EfVLKhATDdyRyD1rjNWbfyCs6CMIJ2mmEx5I8/+7MCCqoLFtGH4O08M5QWlwNmMJzTYY+VbHTpoHTicuGZJPvitUXHfIFQfUWIzziu4ZJET2GeaY8=,iv:gaWkVJWX1a7b54Jx0lv+qtkUkS1MBV5vGMf9jMjdlFc=,tag:7ZFEh4y56UPn0x5Pp47Uug==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
