password: ENC[AES256_GCM,data:ghuJMFcdjYFPEA==,iv:Up5haTba57zzNu33tqWpM47md17103smPXp7PTSislg=,tag:HRG8XnRcHGnTxSsv3x5wzg==,type:str]
sops:
    key_groups:
        - age:
            - enc: |
                -----BEGIN AGE ENCRYPTED FILE-----
                YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBJc3RkSjlhcnpFYmVYb05w
                QkRUcWk4RkUwZDZTMW5Ec25qMGZsNmtjbm13CndKTWFXOEl4bGZkRmxzdDFHNGxm
                OTdUcWhTdUc2b0pMeVdkcFJ5QUkrcVUKLS0tIE12Qk1qVlpvazMwcmxuMHhZcWYx
                clBTOXpGUkNiNlIvRkt6bm5GWjZRaDQKdlEc3tJASUgTt/gT3ZesZ51ZXWSdIa7u
                1Bk1gbCi0JXjapmJEpGmZTXjj7DsiTk9zJ9geVbd4pb1KXae1pOxD+A=
                -----END AGE ENCRYPTED FILE-----
              recipient: age1ergcsdn7h862q7zn9vds2t888ne4tttyq39gsm8rk5cl6z0rrdlsdjaufs
          hc_vault: []
        - age:
            - enc: |
                -----BEGIN AGE ENCRYPTED FILE-----
                YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IHNzaC1lZDI1NTE5IEhUMVVXdyBGd0FM
                cU1vTllEOHArT1QzTnJGQi9Wb1ZVNEVSVklTQ0xTdU9yLzFZYm5zCmNEek5CMFZa
                a0JIM1dPWmxDUFBmbGVLOEYzSU1iZGhCczNaYWgrR0ZwcncKLS0tIE02aXM3L3Vy
                ZEI0aTFqNDdTOGVvbWNHbExEMUJiK0U5S1B1eWJjZExpOGMKNyvcP/Uy7j08j1/q
                WGvp9VPwWDF9TPw4k1X4PWaUZHlyQ3uhEvCbdFFJhYDuC+Ggar0M05OUHnzc8Twe
                bkhlRi8=
                -----END AGE ENCRYPTED FILE-----
              recipient: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIjuUS/IjL8CJLF0V7DDMu4xHvkV1IxxmbAS6kaBK0MW
          hc_vault: []
        - age: []
          hc_vault: []
          pgp:
            - created_at: "2027-01-03T03:49:45Z"
              enc: |-
                -----BEGIN PGP MESSAGE-----

                hF4DrEFH551kJyISAQdAknxSimtaywJxJV8fu2tVb/DK0HKriMr9XVXQdPXN/Xcw
                ke+uPncbad/kyCoX06/6Qfybye+0CGRyKCogDfVYAdv7LSAFQxEuhBivYdMJwy+L
                1GcBCQIQAt52dRzEr/K8gjr5+ijZ6Uh7nN2q+KmM2DLUtw3z9UHDRimC1hY99WEd
                slZca3kVvcIWSLn/aGpoVTwryGOJx7G8zitSO3oKy9CTanPcYqKLz87RyMYPitC9
                IWnKz9CQRdfg
                =Th7t
                -----END PGP MESSAGE-----
              fp: 612984264B206B0CA76EA2BF72748AFD30A5FA1C
    lastmodified: "2027-01-03T03:49:45Z"
    mac: ENC[AES256_GCM,data:neypyFsLvqW8eWiUb4WkOfDrHkDlWWIFFBOi8Asvmj9XG0jsZkUsjv09f+ggdmDMcx/3hYft+KtADgIIMV/yvA3ZRDzYcnBJL0Z7/6ZX3Aqco5wusTIEyFgbifRc/8T3Axy0n+z16ZmQxr8geFAPZ0QUyJhD84dPNuJbM82RkVQ=,iv:ZkfLp5zLons0ySIpngA6H7plxO8YgSWVvs1cpoNVSt8=,tag:8CkunPFbZyDUs2BsYYwbPw==,type:str]
    shamir_threshold: 2
    unencrypted_suffix: _unencrypted
    version: 3.13.1
