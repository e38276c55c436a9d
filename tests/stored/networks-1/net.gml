graph [
directed 1
multigraph 1
model "--external c=1 --fitness distribution=uniform --directed"
seed 1
netevo_version "0.1.0"
steps 2
netevo "{&quot;netevo_format&quot;: 1, &quot;directed&quot;: true, &quot;rows&quot;: 8, &quot;node_attributes&quot;: {&quot;fitness&quot;: &quot;f&quot;}, &quot;metadata&quot;: {&quot;model&quot;: &quot;--external c=1 --fitness distribution=uniform --directed&quot;, &quot;seed&quot;: 1, &quot;netevo_version&quot;: &quot;0.1.0&quot;, &quot;steps&quot;: 2}}"
node [ id 0 label "Zo&#235;" fitness 0.5698509256972616 ]
node [ id 1 label "a,b" fitness 0.6402503032618138 ]
node [ id 2 label "007" fitness 0.9024044226338835 ]
node [ id 3 label "R&amp;D<1>" fitness 0.6804688804461182 ]
node [ id 4 label "&#26481;&#20140;" fitness 0.19236993145703962 ]
node [ id 5 label "alone" fitness 0.9737134289512285 ]
node [ id 6 label "8" fitness 0.2679089671292789 ]
node [ id 7 label "9" fitness 0.7517215502498599 ]
edge [ source 0 target 1 ]
edge [ source 0 target 1 ]
edge [ source 1 target 2 ]
edge [ source 2 target 0 ]
edge [ source 3 target 3 ]
edge [ source 4 target 0 ]
edge [ source 6 target 0 ]
edge [ source 7 target 0 ]
]
